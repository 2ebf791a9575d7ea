package controlplane

import (
	"context"
	"fmt"
	"os"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// URL is where the API server listens.
func (cp *ControlPlane) URL() string { return "https://" + cp.address }

// ServingCertificate is the API server's own, so that a proxy can stand in for it.
func (cp *ControlPlane) ServingCertificate() Certificate { return cp.serving }

// Config returns a new configuration for the administrator.
func (cp *ControlPlane) Config() *rest.Config { return cp.TokenConfig(cp.adminToken) }

// TokenConfig returns a configuration that presents token and has no rate limit.
func (cp *ControlPlane) TokenConfig(token string) *rest.Config {
	return &rest.Config{
		Host:            cp.URL(),
		BearerToken:     token,
		TLSClientConfig: rest.TLSClientConfig{CAData: cp.serving.PEM},
		QPS:             -1,
		WarningHandler:  rest.NoWarnings{},
	}
}

// Token issues a new token for a service account, which it creates if need be.
func (cp *ControlPlane) Token(ctx context.Context, namespace, name string) (string, error) {
	accounts := cp.Client.Resource(schema.GroupVersionResource{Version: "v1", Resource: "serviceaccounts"}).Namespace(namespace)
	account := &unstructured.Unstructured{}
	account.SetGroupVersionKind(schema.GroupVersionKind{Version: "v1", Kind: "ServiceAccount"})
	account.SetName(name)
	_, err := accounts.Create(ctx, account, metav1.CreateOptions{})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return "", fmt.Errorf("create service account %s/%s: %w", namespace, name, err)
	}

	const thirtyDays = int64(30 * 24 * 60 * 60) // A demo may be left running.
	request := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"expirationSeconds": thirtyDays}}}
	request.SetGroupVersionKind(schema.GroupVersionKind{Group: "authentication.k8s.io", Version: "v1", Kind: "TokenRequest"})
	request.SetName(name)
	reply, err := accounts.Create(ctx, request, metav1.CreateOptions{}, "token")
	if err != nil {
		return "", fmt.Errorf("request a token for %s/%s: %w", namespace, name, err)
	}
	token, _, err := unstructured.NestedString(reply.Object, "status", "token")
	return token, err
}

// ServiceAccountConfig returns a configuration that acts as a service account.
func (cp *ControlPlane) ServiceAccountConfig(ctx context.Context, namespace, name string) (*rest.Config, error) {
	token, err := cp.Token(ctx, namespace, name)
	if err != nil {
		return nil, err
	}
	return cp.TokenConfig(token), nil
}

// ServiceAccountKubeconfig saves a kubeconfig that acts as a service account, and returns its path.
func (cp *ControlPlane) ServiceAccountKubeconfig(ctx context.Context, namespace, name string) (string, error) {
	config, err := cp.ServiceAccountConfig(ctx, namespace, name)
	if err != nil {
		return "", err
	}
	return cp.WriteKubeconfig(config)
}

// WriteKubeconfig saves config as a new file in Dir, and returns its path.
func (cp *ControlPlane) WriteKubeconfig(config *rest.Config) (string, error) {
	return WriteKubeconfig(cp.Dir, config)
}

// WriteKubeconfig saves config's host, CA and token or token file as a new file
// in dir, and returns its path.
func WriteKubeconfig(dir string, config *rest.Config) (string, error) {
	file, err := os.CreateTemp(dir, "kubeconfig-")
	if err != nil {
		return "", err
	}
	if err := file.Close(); err != nil {
		return "", err
	}
	const name = "local"
	return file.Name(), clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: config.BearerToken, TokenFile: config.BearerTokenFile}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}, file.Name())
}
