package serve

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	// client-go knows an auth-provider only if its plugin is linked in. Those of gcp and azure say what has replaced them.
	_ "k8s.io/client-go/plugin/pkg/client/auth"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// Kubeconfig says how to reach the cluster. The zero value looks where kubectl does, and then for the Pod's service account.
type Kubeconfig struct {
	Path, Context string
}

func (k Kubeconfig) loader() clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = k.Path
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: k.Context})
}

// Load returns the settings for a client whose User-Agent names this version of the exporter.
func (k Kubeconfig) Load(version string) (*rest.Config, error) {
	config, err := k.loader().ClientConfig()
	switch {
	case clientcmd.IsEmptyConfig(err):
		return nil, errors.New("no cluster to watch: pass --kubeconfig, set KUBECONFIG, or run in a Pod with a service account")
	case err != nil:
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	config.UserAgent = "churn-exporter/" + version
	return config, nil
}

// Current returns the name of the context in use, and its namespace. Errors are left to Load.
func (k Kubeconfig) Current() (contextName, namespace string) {
	loader := k.loader()
	raw, _ := loader.RawConfig()
	namespace, _, _ = loader.Namespace()
	return cmp.Or(k.Context, raw.CurrentContext), namespace
}

// Contexts returns the names of the kubeconfig's contexts. Errors are left to Load.
func (k Kubeconfig) Contexts() []string {
	raw, _ := k.loader().RawConfig()
	return slices.Collect(maps.Keys(raw.Contexts))
}
