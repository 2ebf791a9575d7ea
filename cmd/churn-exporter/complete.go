package main

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"churn-exporter/internal/model"
	"churn-exporter/internal/view/client"
	"churn-exporter/internal/view/report"
)

func (f *viewFlags) completeFlags(cmd *cobra.Command) {
	for flag, complete := range map[string]cobra.CompletionFunc{
		"output": cobra.FixedCompletions([]string{string(report.Table), string(report.JSON)}, cobra.ShellCompDirectiveNoFileComp),
		"context": func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
			return completions(f.kubeconfig.Contexts(), typed)
		},
		"namespace": func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
			return f.fromExporter(cmd, typed, func(ctx context.Context, c *client.Client) []string {
				return recentlyWritten(ctx, c, model.Filter{}, func(o model.Object) string { return o.Namespace })
			})
		},
	} {
		cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, complete))
	}
}

// completeObject offers the resources that the exporter watches, and then the objects that were lately written.
func (f *viewFlags) completeObject(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	return f.fromExporter(cmd, typed, func(ctx context.Context, c *client.Client) (names []string) {
		status, _ := c.Status(ctx, model.Filter{Resource: strings.Join(args, " ")})
		for _, r := range status.Resources {
			if len(args) == 0 {
				names = append(names, r.Name)
			} else {
				names = append(names, recentlyWritten(ctx, c, model.Filter{Namespace: f.filter.Namespace, Resource: r.Name}, func(o model.Object) string { return o.Name })...)
			}
		}
		return names
	})
}

// fromExporter completes with the names that read gets from the exporter. It offers none if that fails, as a completion cannot show an error.
func (f *viewFlags) fromExporter(cmd *cobra.Command, typed string, read func(context.Context, *client.Client) []string) ([]string, cobra.ShellCompDirective) {
	ctx, cancel := context.WithTimeout(cmd.Context(), 5*time.Second)
	defer cancel()
	client, err := f.connect(ctx)
	if err != nil {
		return completions(nil, typed)
	}
	return completions(read(ctx, client), typed)
}

func recentlyWritten(ctx context.Context, c *client.Client, filter model.Filter, part func(model.Object) string) (parts []string) {
	writes, _ := c.List(ctx, "writes", filter)
	for _, raw := range writes.Items {
		var o model.Object
		if json.Unmarshal(raw, &o) == nil {
			parts = append(parts, part(o))
		}
	}
	return parts
}

// completions returns the names that begin with what was typed. It leaves out those with characters that a shell would interpret.
func completions(names []string, typed string) ([]string, cobra.ShellCompDirective) {
	names = slices.DeleteFunc(names, func(name string) bool {
		isPlain := report.Printable(name) == name && !strings.ContainsAny(name, " $`'\"\\;&|<>(){}*?[]!#~")
		return name == "" || !strings.HasPrefix(name, typed) || !isPlain
	})
	slices.Sort(names)
	return slices.Compact(names), cobra.ShellCompDirectiveNoFileComp
}
