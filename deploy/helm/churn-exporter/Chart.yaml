apiVersion: v2
name: churn-exporter
description: Finds the Kubernetes controllers that keep writing without changing anything
type: application
version: 0.1.0
appVersion: 0.1.0
# The -0 admits versions with a suffix, as EKS and GKE report them.
kubeVersion: ">=1.29.0-0"
keywords:
  - prometheus
  - controllers
  - operators
  - monitoring
annotations:
  licenses: Apache-2.0
  supported-kubernetes: 1.29 to 1.34
