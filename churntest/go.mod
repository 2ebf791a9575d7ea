module churn-exporter/churntest

go 1.22
