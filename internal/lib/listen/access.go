package listen

import (
	"fmt"
	"net"
	"net/netip"
	"os"

	"github.com/prometheus/exporter-toolkit/web"
	"go.yaml.in/yaml/v3"
)

// IsLoopback reports whether only this host can reach a listen address.
func IsLoopback(address string) bool {
	host, _, _ := net.SplitHostPort(address)
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && ip.IsLoopback()
}

// Authenticates checks a web configuration file, and reports whether it keeps out
// those who have neither a password nor a trusted certificate.
func Authenticates(configFile string) (bool, error) {
	if err := web.Validate(configFile); err != nil || configFile == "" {
		return false, err
	}
	text, err := os.ReadFile(configFile)
	if err != nil {
		return false, err
	}
	var config struct {
		Users map[string]string `yaml:"basic_auth_users"`
		TLS   struct {
			ClientAuth string `yaml:"client_auth_type"`
			CAFile     string `yaml:"client_ca_file"`
			CA         string `yaml:"client_ca"`
		} `yaml:"tls_server_config"`
	}
	if err := yaml.Unmarshal(text, &config); err != nil {
		return false, fmt.Errorf("%s: %w", configFile, err)
	}
	// Without a CA of its own, the server would trust every public one.
	checksCertificates := config.TLS.ClientAuth == "RequireAndVerifyClientCert" && config.TLS.CAFile+config.TLS.CA != ""
	return len(config.Users) > 0 || checksCertificates, nil
}
