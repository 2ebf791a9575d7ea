package http

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"churn-exporter/internal/model"
)

// grant is the RBAC that lets the exporter watch what is forbidden.
type grant struct {
	// Manifest holds the roles and their bindings, ready for kubectl apply.
	Manifest string
	// IsSubjectGuessed is true if no refusal named the exporter's user, so that the bindings have the chart's default.
	IsSubjectGuessed bool
}

// refusedUser finds the user in the API server's answer to a forbidden request.
var refusedUser = regexp.MustCompile(`User ("(?:[^"\\]|\\.)*") cannot `)

func newGrant(forbidden []model.Coverage) *grant {
	if len(forbidden) == 0 {
		return nil
	}
	g := &grant{IsSubjectGuessed: true}
	user := "system:serviceaccount:churn-exporter:churn-exporter"
	// The empty namespace stands for the whole cluster.
	byNamespace := map[string][]model.Coverage{}
	for _, c := range forbidden {
		if match := refusedUser.FindStringSubmatch(c.Reason); match != nil {
			if name, err := strconv.Unquote(match[1]); err == nil {
				user = name
				g.IsSubjectGuessed = false
			}
		}
		if len(c.DeniedIn) == 0 {
			byNamespace[""] = append(byNamespace[""], c)
		}
		for _, namespace := range c.DeniedIn {
			byNamespace[namespace] = append(byNamespace[namespace], c)
		}
	}
	var documents []string
	for _, namespace := range slices.Sorted(maps.Keys(byNamespace)) {
		documents = append(documents, roleAndBinding(namespace, rules(byNamespace[namespace]), subject(user)))
	}
	g.Manifest = strings.Join(documents, "\n---\n")
	return g
}

func roleAndBinding(namespace, rules, subject string) string {
	// The name depends on the content, so that applying a later manifest does not take back what this one grants.
	name := fmt.Sprintf("churn-exporter-%08x", uint32(xxhash.Sum64String(rules+subject)))
	kind := "ClusterRole"
	metadata := "  name: " + name
	if namespace != "" {
		kind = "Role"
		metadata += fmt.Sprintf("\n  namespace: %q", namespace)
	}
	return fmt.Sprintf(`apiVersion: rbac.authorization.k8s.io/v1
kind: %[1]s
metadata:
%[2]s
rules:
%[3]s
---
apiVersion: rbac.authorization.k8s.io/v1
kind: %[1]sBinding
metadata:
%[2]s
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: %[1]s
  name: %[4]s
subjects:
%[5]s`, kind, metadata, rules, name, subject)
}

func rules(resources []model.Coverage) string {
	byGroup := map[string][]string{}
	for _, c := range resources {
		byGroup[c.Group] = append(byGroup[c.Group], c.Resource)
	}
	var lines []string
	for _, group := range slices.Sorted(maps.Keys(byGroup)) {
		lines = append(lines,
			fmt.Sprintf("- apiGroups: [%q]", group),
			"  resources: "+flowList(byGroup[group]),
			`  verbs: ["list", "watch"]`,
		)
	}
	return strings.Join(lines, "\n")
}

func subject(user string) string {
	account, isAccount := strings.CutPrefix(user, "system:serviceaccount:")
	if !isAccount {
		return fmt.Sprintf("- kind: User\n  apiGroup: rbac.authorization.k8s.io\n  name: %q", user)
	}
	namespace, name, _ := strings.Cut(account, ":")
	return fmt.Sprintf("- kind: ServiceAccount\n  namespace: %q\n  name: %q", namespace, name)
}

// chartValues returns the Helm values that grant what is forbidden. Helm replaces a list and does not add
// to it, so the groups include those that are watched now. Otherwise the new values would take them away.
func chartValues(all []model.Coverage) string {
	var optIns, groups []string
	lacksGroup := false
	for _, c := range all {
		isForbidden := c.State == model.Forbidden
		isOptIn := c.Group == "" && (c.Resource == "secrets" || c.Resource == "events")
		switch {
		case isOptIn && isForbidden:
			optIns = append(optIns, "  "+c.Resource+": true")
		case c.Group != "" && isForbidden:
			groups = append(groups, c.Group)
			lacksGroup = true
		case model.IsCustomGroup(c.Group):
			groups = append(groups, c.Group)
		}
	}
	var lines []string
	if optIns != nil {
		lines = append([]string{"watch:"}, optIns...)
	}
	if lacksGroup {
		slices.Sort(groups)
		lines = append(lines, "rbac:", "  extraGroups: "+flowList(slices.Compact(groups)))
	}
	return strings.Join(lines, "\n")
}

func flowList(items []string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = strconv.Quote(item)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
