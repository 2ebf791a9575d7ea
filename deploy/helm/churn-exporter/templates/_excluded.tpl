{{/*
What watch.excludeResources takes out of RBAC. It reads an entry as internal/model/scope does, but without
discovery. Where only discovery could tell that an entry means a resource, the resource stays granted.
*/}}

{{/* The core group's plurals, each with its singular and its short name, as a JSON object. */}}
{{- define "churn-exporter.coreNames" -}}
{{- dict
  "bindings" (list "binding")
  "componentstatuses" (list "componentstatus" "cs")
  "configmaps" (list "configmap" "cm")
  "endpoints" (list "ep")
  "events" (list "event" "ev")
  "limitranges" (list "limitrange" "limits")
  "namespaces" (list "namespace" "ns")
  "nodes" (list "node" "no")
  "persistentvolumeclaims" (list "persistentvolumeclaim" "pvc")
  "persistentvolumes" (list "persistentvolume" "pv")
  "pods" (list "pod" "po")
  "podtemplates" (list "podtemplate")
  "replicationcontrollers" (list "replicationcontroller" "rc")
  "resourcequotas" (list "resourcequota" "quota")
  "secrets" (list "secret")
  "serviceaccounts" (list "serviceaccount" "sa")
  "services" (list "service" "svc")
  | toJson -}}
{{- end -}}

{{/* Takes a glob, and yields a regular expression for the whole of a name. */}}
{{- define "churn-exporter.globPattern" -}}
^{{ regexQuoteMeta . | replace `\*` ".*" | replace `\?` "." }}$
{{- end -}}

{{/* Takes (list $ PLURALS), all of the core group, and yields those that are not excluded as a JSON array. */}}
{{- define "churn-exporter.keptCore" -}}
{{- $coreNames := include "churn-exporter.coreNames" . | fromJson -}}
{{- $kept := last . -}}
{{- range $entry := (first .).Values.watch.excludeResources -}}
{{- $name := regexReplaceAll "[.]$|^(\\w+)[.]v1$" (lower $entry) "${1}" -}}
{{- range $plural := $kept -}}
{{- if or (regexMatch (include "churn-exporter.globPattern" $name) $plural) (has $name (get $coreNames $plural)) -}}
{{- $kept = without $kept $plural -}}
{{- end -}}
{{- end -}}
{{- end -}}
{{- toJson $kept -}}
{{- end -}}

{{/* Takes a kind in lower case. Helm learns a cluster's kinds and not its plurals, so this guesses as scope.Plural does. */}}
{{- define "churn-exporter.plural" -}}
{{- if regexMatch "(ss|us|is|as|dns|x|ch|sh)$" . }}{{ . }}es
{{- else if hasSuffix "s" . }}{{ . }}
{{- else if regexMatch "[^aeou]y$" . }}{{ trimSuffix "y" . }}ies
{{- else }}{{ . }}s
{{- end -}}
{{- end -}}

{{/*
Takes (list ENTRIES GROUP KINDS), for a group other than the core one, and yields the resources to grant as a JSON array.
RBAC has no exceptions, so a group that loses some of its resources has the others named.
*/}}
{{- define "churn-exporter.keptInGroup" -}}
{{- $group := index . 1 -}}
{{- $kindsByPlural := dict -}}
{{- range last . -}}
{{- $_ := set $kindsByPlural (include "churn-exporter.plural" .) . -}}
{{- end -}}
{{- $kept := $kindsByPlural -}}
{{- $losesAll := false -}}
{{- range $entry := first . -}}
{{- $pattern := include "churn-exporter.globPattern" $entry -}}
{{- /* An entry that opens with a star, and fits with no plural at all, fits with any. */ -}}
{{- $losesAll = or $losesAll (and (hasPrefix "*" $entry) (regexMatch $pattern (print "." $group))) -}}
{{- range $plural, $kind := $kept -}}
{{- $qualified := print $plural "." $group -}}
{{- if or (regexMatch $pattern $plural) (regexMatch $pattern $qualified) (has $entry (list $kind (print $kind "." $group))) -}}
{{- $kept = omit $kept $plural -}}
{{- end -}}
{{- end -}}
{{- end -}}
{{- if $losesAll -}}
[]
{{- else if eq (len $kept) (len $kindsByPlural) -}}
["*"]
{{- else -}}
{{- keys $kept | sortAlpha | toJson -}}
{{- end -}}
{{- end -}}

{{/* Pairs of apiGroups and resources for every group but the core one, less what is excluded, as a JSON array. */}}
{{- define "churn-exporter.groupRules" -}}
{{- /* A bare core name, such as `services`, means the core group alone. */ -}}
{{- $entries := list -}}
{{- range .Values.watch.excludeResources }}{{ $entries = append $entries (lower .) }}{{ end -}}
{{- range $plural, $names := include "churn-exporter.coreNames" . | fromJson -}}
{{- range append $names $plural }}{{ $entries = without $entries . }}{{ end -}}
{{- end -}}
{{- $kinds := dict -}}
{{- range .Capabilities.APIVersions -}}
{{- $parts := splitList "/" . -}}
{{- if and $entries (eq (len $parts) 3) -}}
{{- $_ := set $kinds (first $parts) (append (get $kinds (first $parts) | default list) (last $parts | lower)) -}}
{{- end -}}
{{- end -}}
{{- $whole := list -}}
{{- $rules := list -}}
{{- range $group := include "churn-exporter.groups" . | fromJsonArray -}}
{{- $resources := include "churn-exporter.keptInGroup" (list $entries $group (get $kinds $group | default list)) | fromJsonArray -}}
{{- if has "*" $resources -}}
{{- $whole = append $whole $group -}}
{{- else if $resources -}}
{{- $rules = append $rules (dict "apiGroups" (list $group) "resources" $resources) -}}
{{- end -}}
{{- end -}}
{{- with $whole }}{{ $rules = prepend $rules (dict "apiGroups" . "resources" (list "*")) }}{{ end -}}
{{- toJson $rules -}}
{{- end -}}
