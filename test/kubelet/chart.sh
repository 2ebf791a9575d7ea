#!/usr/bin/env bash
# Takes the chart from its install, through loops and a bad config and their alerts, to its uninstall.
# `make test-kubelet` runs it under hack/node.sh, with the image already on the node.
#
# Usage: test/kubelet/chart.sh DIR
set -euo pipefail

work=$1
chart=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)/deploy/helm/churn-exporter
readonly prometheus=127.0.0.1:9090

if [[ ${KUBECONFIG:-} != "$work/admin.kubeconfig" ]]; then
	echo "This changes the cluster, so run it only through 'make test-kubelet'." >&2
	exit 2
fi
export HOME=$work

step() { echo "== $* (at ${SECONDS}s)"; }

# await PATTERN COMMAND... waits until the command prints a match, and shows that line.
await() {
	local deadline=$((SECONDS + 180)) output
	while true; do
		output=$("${@:2}" 2>&1 || true)
		if grep --extended-regexp --max-count=1 -- "$1" <<<"$output"; then
			return
		fi
		if ((SECONDS > deadline)); then
			printf "'%s' never printed /%s/. It last printed:\n%s\n" "${*:2}" "$1" "$output" >&2
			kubectl --namespace churn-exporter describe pods >"$work/log/pods.log"
			exit 1
		fi
		sleep 2
	done
}

release() { helm --namespace churn-exporter "$@"; }

firing() { promtool query instant "http://$prometheus" 'ALERTS{alertstate="firing"}'; }

start_prometheus() {
	local address
	address=$(kubectl --namespace churn-exporter get service churn-exporter --output 'jsonpath={.spec.clusterIP}')
	helm template churn-exporter "$chart" --show-only templates/prometheusrule.yaml --set prometheusRule.enabled=true \
		--set rules.alerts.findingSustained.for=5s,rules.alerts.exporterConfigRefused.for=5s | sed '1,/^spec:/d' >"$work/rules.yaml"
	cat >"$work/prometheus.yaml" <<-EOT
		global: {scrape_interval: 2s, evaluation_interval: 2s}
		rule_files: [rules.yaml]
		scrape_configs: [{job_name: churn-exporter, static_configs: [{targets: ["$address:9780"]}]}]
	EOT
	prometheus --config.file="$work/prometheus.yaml" --storage.tsdb.path="$work/prometheus" \
		--web.listen-address="$prometheus" >"$work/log/prometheus.log" 2>&1 &
}

# The API server stores the stamper's writes. It drops the repeater's, which only the webhook sees.
loop() {
	while sleep 1; do
		kubectl --namespace shop annotate configmap stamped --field-manager=stamper --overwrite "at=$(date --utc +%FT%TZ)" || true
		kubectl --namespace shop patch configmap repeated --field-manager=repeater --type=merge --patch='{"data":{"colour":"green"}}' || true
	done
}

step "install under the restricted Pod Security level"
kubectl create namespace churn-exporter
kubectl label namespace churn-exporter pod-security.kubernetes.io/enforce=restricted
release install churn-exporter "$chart" --wait --timeout=3m \
	--set image.repository=localhost/churn-exporter,image.tag=checked,admission.enabled=true >"$work/log/helm.log"
start_prometheus

step "two loops raise their alerts"
kubectl create namespace shop
kubectl --namespace shop create configmap stamped --from-literal=colour=green
kubectl --namespace shop create configmap repeated --from-literal=colour=green
loop >"$work/log/loop.log" 2>&1 &
await 'ChurnFindingSustained.*controller="stamper".*pattern="timestamp-loop"' firing
await 'ChurnFindingSustained.*controller="repeater".*pattern="no-op-loop"' firing

step "kubectl churn reaches the Pod through the kubelet"
await 'from Pod churn-exporter/' kubectl churn top
await 'stamper keeps restamping' kubectl churn top

step "the chart refuses a mistyped key"
await 'fights' release upgrade churn-exporter "$chart" --reuse-values --set config.thresholds.fights.count=3

step "a mistake that only the exporter finds raises an alert"
release upgrade churn-exporter "$chart" --reuse-values --set-json 'config.controllers=[{"name": "twice"}, {"name": "twice"}]' >>"$work/log/helm.log"
await 'ChurnExporterConfigRefused' firing

step "kubectl churn says that the restarted exporter does not run"
kubectl --namespace churn-exporter delete pods --all
await 'is not running.*CrashLoopBackOff' kubectl churn top

step "after a rollback, it finds the loop again"
release rollback churn-exporter
await 'stamper keeps restamping' kubectl churn top

step "uninstall leaves nothing, and writes go on"
release uninstall churn-exporter --wait
await '^No resources found' kubectl get pods,clusterroles,validatingwebhookconfigurations --all-namespaces --selector=app.kubernetes.io/instance=churn-exporter
kubectl --namespace shop patch configmap repeated --type=merge --patch='{}'
