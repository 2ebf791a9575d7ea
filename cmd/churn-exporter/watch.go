package main

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"churn-exporter/internal/view/terminal"
)

func newWatchCommand(program program) *cobra.Command {
	flags := viewFlags{program: program}
	cmd := &cobra.Command{
		Use:   "watch RESOURCE [NAME]",
		Short: "Print each write to an object, with its writer, class and diff",
		Long: `Print each write to an object, or to all of a resource, with its writer, class and diff, until Ctrl-C.
RESOURCE is any name that kubectl takes. As JSON, each write is one line.` + program.sourceHelp(),
		Example:           program.examples("watch deploy web -n shop", "watch configmap/settings --server http://127.0.0.1:9781 -o json"),
		ValidArgsFunction: flags.completeObject,
		RunE: func(cmd *cobra.Command, args []string) error {
			parts := strings.SplitN(strings.Join(args, "/"), "/", 2)
			flags.filter.Resource = parts[0]
			if len(parts) == 2 {
				flags.filter.Name = parts[1]
			}
			if parts[0] == "" || strings.ContainsAny(parts[0], ",*") || strings.Contains(flags.filter.Name, "/") {
				return errors.New("watch takes one resource and at most one name, as in: watch deployments web -n shop")
			}
			return flags.show(cmd, func(ctx context.Context, view *terminal.View, _ bool) error {
				if err := view.Watch(ctx); ctx.Err() == nil {
					return err
				}
				return nil
			})
		},
	}
	flags.register(cmd)
	return cmd
}
