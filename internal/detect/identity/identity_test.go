package identity

import (
	"testing"

	"churn-exporter/internal/config"
)

func TestIdentify(t *testing.T) {
	d := New([]config.Controller{
		{Name: "keda", DisplayName: "KEDA", Team: "scaling"},
		{Name: "system:serviceaccount:db:operator", DisplayName: "Postgres", Team: "data"},
		{Name: "sa:certs/certs", Team: "security"},
		{Name: "flux", Aliases: config.Globs{"sa:flux/flux"}},
	}, func() {})
	for _, pair := range [][2]string{
		{"keda", "sa:keda/keda-operator"}, {"vault", "sa:vault/vault"}, {"manager", "sa:db/operator"},
		{"issuing", "sa:certs/certs"}, {"readiness", "sa:certs/certs"}, {"argocd", "sa:a/argo"}, {"argocd", "sa:b/argo"},
	} {
		d.Learn(pair[0], pair[1])
	}
	for _, c := range []struct{ why, controller, account, want string }{
		{"a manager gains its account", "vault", "", "vault (sa:vault/vault)"},
		{"and the account reads the same", "sa:vault/vault", "", "vault (sa:vault/vault)"},
		{"the entry of a manager covers its account", "sa:keda/keda-operator", "", "KEDA (keda, sa:keda/keda-operator; team scaling)"},
		{"aliases join without a request", "sa:flux/flux", "", "flux (sa:flux/flux)"},
		{"the account tells which manager", "manager", "sa:db/operator", "Postgres (manager, sa:db/operator; team data)"},
		{"another account is another program", "manager", "sa:mq/operator", "manager (sa:mq/operator)"},
		{"without one it may be any", "manager", "", "manager"},
		{"each manager of an account has its team", "issuing", "", "issuing (sa:certs/certs; team security)"},
		{"two installations are not guessed between", "argocd", "", "argocd"},
		{"nothing is known", "other", "", "other"},
	} {
		if got := d.Identify(c.controller, c.account).String(); got != c.want {
			t.Errorf("%s: got %q, want %q", c.why, got, c.want)
		}
	}
	seen := map[string]bool{}
	for _, id := range d.All() {
		if seen[id.Controller] {
			t.Errorf("%s is listed twice, which breaks a join", id.Controller)
		}
		seen[id.Controller] = true
	}
	if d.Configure(nil); d.Identify("keda", "").String() != "keda (sa:keda/keda-operator)" {
		t.Errorf("after a reload: %s", d.Identify("keda", ""))
	}
}
