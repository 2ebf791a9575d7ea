package main

import (
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
)

// program is the name under which the binary was started.
type program string

const (
	plugin program = "kubectl-churn"
	// completer is what kubectl runs to complete the plugin's arguments.
	completer program = "kubectl_complete-churn"
)

func programAt(path string) program { return program(strings.TrimSuffix(filepath.Base(path), ".exe")) }

func (p program) isPlugin() bool { return p == plugin || p == completer }

func (p program) String() string {
	if p.isPlugin() {
		return "kubectl churn"
	}
	return "churn-exporter"
}

func (p program) examples(commands ...string) string {
	lead := "  " + p.String() + " "
	return lead + strings.Join(commands, "\n"+lead)
}

func (p program) sourceHelp() string {
	if p.isPlugin() {
		return "\n\nWithout --server, it finds the installed exporter and forwards its port. If there is none, it watches the cluster itself."
	}
	return "\n\nWithout --server or --exporter, it watches the cluster itself."
}

// adapt makes the root command a kubectl plugin's, which shows its help where the exporter would serve.
func (p program) adapt(root *cobra.Command, args []string) []string {
	if !p.isPlugin() {
		return args
	}
	root.Use = string(plugin)
	root.RunE = nil
	root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: p.String()}
	root.Long = "Show which controller keeps writing to the cluster, to which field, and how to stop it."
	root.Example = p.examples("top", "watch deploy web -n shop")
	root.ResetFlags()
	if p == completer {
		return append([]string{cobra.ShellCompRequestCmd}, args...)
	}
	return args
}
