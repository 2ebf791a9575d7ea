package tap

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"os"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
)

const serviceAccountToken = "/var/run/secrets/kubernetes.io/serviceaccount/token"

// keyPair is the tap's self-signed certificate. client-go sends no credentials without TLS.
type keyPair struct {
	certificate tls.Certificate
	// chain is PEM, and ends with the authority.
	chain []byte
}

// loadKeyPair returns the key pair in a file if it is for the host. Otherwise it makes one, and saves it if there is a file.
func loadKeyPair(file, host string) (keyPair, error) {
	saved, err := tls.LoadX509KeyPair(file, file)
	if err != nil || saved.Leaf.VerifyHostname(host) != nil {
		return newKeyPair(file, host)
	}
	certificates, err := cert.CertsFromFile(file)
	if err != nil {
		return keyPair{}, err
	}
	chain, err := cert.EncodeCertificates(certificates...)
	return keyPair{saved, chain}, err
}

func newKeyPair(file, host string) (keyPair, error) {
	// It must outlast any Pod, since the operator reads it once.
	const lifetime = 10 * 365 * 24 * time.Hour
	chain, key, err := cert.GenerateSelfSignedCertKeyWithOptions(cert.SelfSignedCertKeyOptions{Host: host, MaxAge: lifetime})
	if err == nil && file != "" {
		err = os.WriteFile(file, append(key, chain...), 0o600)
	}
	if err != nil {
		return keyPair{}, fmt.Errorf("making the tap's certificate: %w", err)
	}
	certificate, err := tls.X509KeyPair(chain, key)
	return keyPair{certificate, chain}, err
}

// WriteKubeconfig saves a kubeconfig that leads to the tap. With InjectCredentials it holds the
// tap's token. Otherwise it holds no secret, and names the file with the Pod's token.
func (t *Tap) WriteKubeconfig(file, context, namespace string) error {
	user := &clientcmdapi.AuthInfo{Token: t.token}
	mode := os.FileMode(0o600)
	if !t.opts.InjectCredentials {
		user.TokenFile = cmp.Or(t.opts.Upstream.BearerTokenFile, serviceAccountToken)
		// The operator's container may run as another user.
		mode = 0o644
	}
	const name = "churn-exporter-tap"
	context = cmp.Or(context, name)
	text, err := clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: "https://" + t.Address(), CertificateAuthorityData: t.keyPair.chain}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: user},
		Contexts:       map[string]*clientcmdapi.Context{context: {Cluster: name, AuthInfo: name, Namespace: namespace}},
		CurrentContext: context,
	})
	if err != nil {
		return err
	}
	return replaceFile(file, text, mode)
}
