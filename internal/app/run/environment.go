package run

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// kubeconfigPlaceholder is replaced in a command's arguments, for programs that ignore $KUBECONFIG.
const kubeconfigPlaceholder = "{kubeconfig}"

// arguments returns the command's arguments, with the placeholder replaced.
func (c *Command) arguments() []string {
	args := make([]string, len(c.Args))
	for i, arg := range c.Args {
		args[i] = strings.ReplaceAll(arg, kubeconfigPlaceholder, c.Kubeconfig)
	}
	return args
}

// environment returns this program's environment, with the command's kubeconfig as the only way to a cluster.
func (c *Command) environment() []string {
	env := slices.DeleteFunc(os.Environ(), func(setting string) bool {
		// In a Pod, as in CI, some clients would prefer its service account to any kubeconfig.
		return strings.HasPrefix(setting, "KUBERNETES_SERVICE_")
	})
	// kubectl keeps a cache for each address, and the tap has a new address in each run.
	return append(env, "KUBECONFIG="+c.Kubeconfig, "KUBECACHEDIR="+filepath.Join(c.TempDir, "cache"))
}
