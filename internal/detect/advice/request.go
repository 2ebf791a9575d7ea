package advice

import (
	"fmt"
	"strings"

	"churn-exporter/internal/model"
)

func rejectedSummary(f *model.Finding) string {
	if isBlockedEviction(f) {
		return fmt.Sprintf("%s asking to evict %s, which a PodDisruptionBudget refuses", keeps(f), objects(f))
	}
	requests := "writes to"
	if f.Verb != "" {
		requests = "reads of"
	}
	return fmt.Sprintf("%s sending %s %s that are refused with %s", keeps(f), requests, objects(f), f.Refusal)
}

func isBlockedEviction(f *model.Finding) bool {
	return isPods(f) && strings.HasPrefix(f.Refusal, "429")
}

func rejected(f *model.Finding) []string {
	code, _, _ := strings.Cut(f.Refusal, " ")
	switch {
	case isBlockedEviction(f):
		return []string{
			"Wait between tries, as kubectl drain does for 5 seconds. The answer does not change until another Pod is ready.",
			"If it never changes, the budget allows no disruption at all: compare its minAvailable or maxUnavailable with the workload's replicas.",
		}
	case f.Verb != "" && (code == "410" || code == "504"):
		return []string{"The request names a resourceVersion that the API server cannot serve. List again without one, and back off between tries."}
	case strings.Contains(f.Refusal, "AlreadyExists"):
		return []string{"Read the object from the cache before creating it, or use server-side apply."}
	case code == "409":
		return []string{"Read the object again before retrying, and back off. A patch needs no resourceVersion, and so does not conflict with other writers."}
	case code == "404":
		return []string{"The object is not there. Look for it in the cache before writing or deleting it, and take NotFound for done instead of retrying."}
	case code == "403":
		return []string{"Grant the permission or raise the quota, or stop sending the request. Retrying cannot succeed, so back off."}
	}
	steps := []string{"Fix the request: the API server's answer, in the controller's log or the audit event, says why it was refused. Until then, back off between tries."}
	if f.Clues.RefusalCause != "" && f.Clues.RefusedField != "" {
		steps[0] = fmt.Sprintf("The API server gives the cause as %s, in %s. Stop sending that change: retrying cannot succeed.", f.Clues.RefusalCause, f.Clues.RefusedField)
	}
	if code == "422" {
		steps = append(steps, "If the controller does not change that field, a mutating webhook does, on every update. Have the webhook match only CREATE, or change nothing that is already there.")
	}
	return steps
}

func readSummary(f *model.Finding) string {
	switch f.Verb {
	case "list":
		return fmt.Sprintf("%s sending the same LIST of %s", keeps(f), objects(f))
	case "watch":
		return fmt.Sprintf("%s opening the same watch of %s again", keeps(f), objects(f))
	default:
		return fmt.Sprintf("%s sending a GET of %s, outside any cache", keeps(f), objects(f))
	}
}

func readLoop(f *model.Finding) []string {
	switch f.Verb {
	case "watch":
		return []string{
			"A watch should last for minutes. Find out what ends it: if the server answers 410 Gone, list again and watch from the list's resourceVersion, instead of retrying the old one.",
			"Back off between tries, as client-go's informers do. If nothing ends it, the program starts a new watch on each pass, and should share one.",
		}
	case "create":
		return []string{"Keep each answer for a while, as the API server does for its own webhooks. Reuse a token until it is near its end."}
	}
	steps := []string{
		"Read from an informer's cache. In controller-runtime that is the manager's client, unless the type is unstructured or listed in DisableFor; GetAPIReader, client.New and a clientset ask the API server each time.",
		"A cache needs the right to list and watch, holds every object of its kind, and may lag behind the controller's own writes. Narrow it by namespace or label with cache.ByObject, and keep a direct read where a stale one would do harm.",
	}
	if f.Group == "" && f.Resource == "secrets" {
		steps = append(steps, "To keep Secrets out of memory, watch only their metadata, and read one again when its resourceVersion has changed.")
	}
	return steps
}
