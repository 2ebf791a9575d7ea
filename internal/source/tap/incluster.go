package tap

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"k8s.io/client-go/rest"
)

// WriteServiceAccount fills a directory that takes the place of /var/run/secrets/kubernetes.io/serviceaccount in the
// controller's container. A client that uses its in-cluster settings then trusts the tap, and reloads its token as usual.
//
// The token is never copied. The directory links to it in the subdirectory "pod", where the Pod mounts a projected volume.
func (t *Tap) WriteServiceAccount(dir string) error {
	const mountPoint = "pod"
	// The controller's container may run as another user.
	if err := os.MkdirAll(filepath.Join(dir, mountPoint), 0o755); err != nil {
		return err
	}
	for _, name := range []string{"token", "namespace"} {
		err := os.Symlink(filepath.Join(mountPoint, name), filepath.Join(dir, name))
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	// The cluster's own CA stays, for a controller that also calls a kubelet or kubernetes.default.svc.
	cluster := rest.CopyConfig(t.opts.Upstream)
	if err := rest.LoadTLSFiles(cluster); err != nil {
		return err
	}
	return replaceFile(filepath.Join(dir, "ca.crt"), slices.Concat(t.keyPair.chain, cluster.CAData), 0o644)
}

// replaceFile writes a file in one step, so that a reader never finds half of it.
func replaceFile(name string, content []byte, mode fs.FileMode) error {
	if err := os.WriteFile(name+".new", content, mode); err != nil {
		return err
	}
	return os.Rename(name+".new", name)
}
