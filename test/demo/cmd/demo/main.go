// Command demo runs the demo until Ctrl-C. Its arguments go to the exporter.
package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/signal"
	"syscall"
	"text/tabwriter"

	"churn-exporter/test/controlplane"
	"churn-exporter/test/demo"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx)
	interrupted := ctx.Err() != nil
	stop()
	if err != nil && !interrupted {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	fmt.Println("Starting a control plane, the exporter and some controllers on 127.0.0.1...")
	d, err := demo.Start(ctx, demo.Options{
		WebAddress:   addressIfFree(ctx, "127.0.0.1:9780"),
		UIAddress:    addressIfFree(ctx, "127.0.0.1:9781"),
		ExporterArgs: os.Args[1:],
	})
	if err != nil {
		return err
	}
	defer d.Stop()
	if err := describe(d); err != nil {
		return err
	}

	select {
	case <-ctx.Done():
		fmt.Println("\nStopping.")
		return nil
	case <-d.Exporter.Done():
		return fmt.Errorf("the exporter exited; its log ends:\n%s", d.Exporter.LogTail())
	case <-d.ControlPlane.APIServer().Done():
		return fmt.Errorf("the API server exited; its log ends:\n%s", d.ControlPlane.APIServer().LogTail())
	}
}

// addressIfFree returns address if it is free, or else "" to ask for any free port.
func addressIfFree(ctx context.Context, address string) string {
	l, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil || l.Close() != nil {
		return ""
	}
	return address
}

func describe(d *demo.Demo) error {
	kubectl, err := controlplane.Tool("kubectl")
	if err != nil {
		kubectl = "kubectl"
	}
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprint(w, "\nReady. Findings open in about half a minute.\n\n")
	fmt.Fprintf(w, "  UI\t%s\n", d.Exporter.UIURL)
	fmt.Fprintf(w, "  Findings\t%s/api/v1/findings\n", d.Exporter.UIURL)
	fmt.Fprintf(w, "  Metrics\t%s/metrics\n", d.Exporter.WebURL)
	fmt.Fprintf(w, "  Workqueues\t%s/metrics\n", d.ControllersURL)
	fmt.Fprintf(w, "  Exporter's log\t%s\n", d.Exporter.LogFile())
	fmt.Fprintf(w, "  Cluster\texport KUBECONFIG=%s\n", d.ControlPlane.Kubeconfig)
	fmt.Fprintf(w, "  kubectl\t%s\n\n", kubectl)
	for _, c := range d.Controllers {
		label := "ok"
		if c.Pattern != "" {
			label = "bug"
		}
		fmt.Fprintf(w, "  %s\t%s\t%s\n", label, c.Name, c.Does)
	}
	fmt.Fprintf(w, "\n  Fix one\tcurl -X POST %s/fix/%s\n", d.ControllersURL, demo.EnvShuffler)
	fmt.Fprintf(w, "  Break it again\tcurl -X POST %s/break/%s\n", d.ControllersURL, demo.EnvShuffler)
	fmt.Fprint(w, "\nCtrl-C stops everything and removes the cluster.\n")
	return w.Flush()
}
