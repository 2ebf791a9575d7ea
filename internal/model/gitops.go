package model

import "strings"

// Tool is a GitOps tool, which applies the same manifests again at an interval.
type Tool int

// The tools whose field managers are known.
const (
	ArgoCD Tool = iota + 1
	FluxKustomize
	FluxHelm
)

// ToolOf returns the GitOps tool behind a field manager or a service account, or 0 if there is none.
func ToolOf(controller string) Tool {
	switch controller[strings.LastIndexByte(controller, '/')+1:] {
	case "argocd-controller", "argocd-application-controller":
		return ArgoCD
	case "kustomize-controller":
		return FluxKustomize
	case "helm-controller":
		return FluxHelm
	default:
		return 0
	}
}
