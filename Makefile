# `make help` lists the targets. ARGS goes to whatever a target runs.
MODULES := . churntest dashboards test test/operator
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
FUZZTIME ?= 30s
# Each package under test/ starts control planes, which starve one another.
TEST_PACKAGES_AT_ONCE ?= 2
BIN := .tools/bin

.PHONY: build demo test-unit test test-older test-kubelet lint bench soak fuzz generate dist image-check tools clean help

build: ## Build bin/churn-exporter
	go build -ldflags '-X main.version=$(VERSION)' -o bin/churn-exporter ./cmd/churn-exporter

# Not `go run`, which reports Ctrl-C as a failure and passes no signal on.
demo: ## Run a local cluster, buggy controllers and the exporter until Ctrl-C
	@hack/tools.sh etcd kube-apiserver kube-controller-manager kubectl
	go build -C test -o ../$(BIN)/demo ./demo/cmd/demo
	@exec $(BIN)/demo $(ARGS)

test-unit: ## Run the tests that need no control plane and no tools
	go test $(ARGS) ./...
	go test -C churntest $(ARGS) ./...
	go test -C dashboards $(ARGS) ./...

# Go's test cache cannot see the binary that test/ builds and runs, hence -count.
# test/operator goes without -race, which would compile controller-runtime a second time.
test: tools ## Run every test, with the race detector and a real control plane
	go test -race $(ARGS) ./...
	go test -C churntest -race $(ARGS) ./...
	go test -C test/operator -count=1 $(ARGS) ./...
	go test -C dashboards -race $(ARGS) ./...
	go test -C test -race -count=1 -p $(TEST_PACKAGES_AT_ONCE) -timeout 20m $(ARGS) ./...

test-older: tools ## Run the end-to-end and chart tests on older API servers; ARGS=versions
	@hack/test-older.sh $(ARGS)

test-kubelet: build tools ## Run the image and the chart under a real kubelet (Linux, root); ARGS=version
	@hack/test-kubelet.sh $(ARGS)

# A cache that checkouts share would report, and read //nolint from, another's files.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/.tools/lint-cache
lint: ## Run go vet and golangci-lint on every module
	@hack/tools.sh golangci-lint
	@failed=0; for module in $(MODULES); do \
		echo "lint $$module"; \
		(cd $$module && go vet ./... && "$(CURDIR)/$(BIN)/golangci-lint" run $(ARGS) ./...) || failed=1; \
	done; exit $$failed

bench: ## Measure against the speed and memory targets (Linux); ARGS=--help
	@hack/tools.sh etcd kube-apiserver kube-state-metrics
	go build -C test -o ../$(BIN)/bench ./bench
	@exec $(BIN)/bench $(ARGS)

soak: ## Check heap and counts over 20 minutes of churn; ARGS=--help
	@hack/tools.sh etcd kube-apiserver
	go build -C test -o ../$(BIN)/soak ./soak
	@exec $(BIN)/soak $(ARGS)

fuzz: ## Run each fuzz target for FUZZTIME
	@hack/fuzz.sh $(FUZZTIME) $(MODULES)

generate: ## Rewrite the dashboards' JSON, the alerts' generated files and the protobuf schema
	@hack/tools.sh helm
	go run -C dashboards .
	go test -C test ./ship -run PlainRuleFile -update
	go test -C test ./kubeproto -run SchemaIsCurrent -update

dist: ## Build a release into dist/; ARGS=linux_amd64 for one platform
	@hack/tools.sh helm goreleaser
	rm -rf dist
	hack/dist.sh '$(VERSION)' dist $(ARGS)

image-check: ## Build the Dockerfile with buildah and run the result (Linux, root)
	hack/image-check.sh $(ARGS)

tools: ## Fetch what the tests run into .tools/
	@hack/tools.sh
	@hack/tools-ship.sh

clean: ## Remove bin/, dist/ and .tools/
	rm -rf bin dist .tools

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-12s %s\n", $$1, $$2 }' Makefile
