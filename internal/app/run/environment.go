package run

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Kubeconfig is where, in a run's temporary folder, the command finds the tap.
func Kubeconfig(folder string) string { return filepath.Join(folder, "kubeconfig") }

// Environment is this program's, with the tap as the only way to a cluster.
func Environment(folder string) []string {
	env := slices.DeleteFunc(os.Environ(), func(setting string) bool {
		// In a Pod, as in CI, some clients would prefer its service account to any kubeconfig.
		return strings.HasPrefix(setting, "KUBERNETES_SERVICE_")
	})
	// kubectl keeps a cache for each address, and the tap has a new one each time.
	return append(env, "KUBECONFIG="+Kubeconfig(folder), "KUBECACHEDIR="+filepath.Join(folder, "cache"))
}
