package file

import (
	"errors"
	"fmt"
	"strings"

	yamlnode "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"
)

const (
	// maxLibraryValues bounds what the library parses at once, since it takes some hundred bytes for each value.
	maxLibraryValues = 1_000_000
	// Aliases may expand a text to maxAliasExpansion times its size, and by aliasAllowance more.
	maxAliasExpansion = 10
	aliasAllowance    = 64 << 10
)

// errYAMLLimit marks YAML that is valid, and too costly to read.
var errYAMLLimit = errors.New("save it as JSON, or with kubectl's -o yaml")

// yamlToJSON converts one document, as Kubernetes' own tools would.
func yamlToJSON(text string) (string, error) {
	if json, ok := convertBlockYAML(text); ok {
		return json, nil
	}
	return convertWithLibrary(text)
}

func convertWithLibrary(text string) (string, error) {
	// Nearly every value comes after one of these.
	values := strings.Count(text, "\n") + strings.Count(text, ",") + strings.Count(text, "[") + strings.Count(text, "{")
	if values > maxLibraryValues {
		return "", fmt.Errorf("the YAML has more than %d values in flow style or with aliases; %w", maxLibraryValues, errYAMLLimit)
	}
	if err := checkAliases(text); err != nil {
		return "", err
	}
	json, err := yaml.YAMLToJSONStrict([]byte(text))
	return string(json), err
}

// checkAliases measures what a text's aliases expand to, without expanding them.
func checkAliases(text string) error {
	if !strings.Contains(text, "&") || !strings.Contains(text, "*") {
		return nil
	}
	var root yamlnode.Node
	if err := yamlnode.Unmarshal([]byte(text), &root); err != nil {
		return err
	}
	limit := min(maxAliasExpansion*len(text)+aliasAllowance, maxYAMLBytes)
	if expandedSize(&root, limit, map[*yamlnode.Node]int{}) > limit {
		return fmt.Errorf("the YAML's aliases expand it to more than %d times its size, or %d MiB; %w", maxAliasExpansion, maxYAMLBytes>>20, errYAMLLimit)
	}
	return nil
}

// expandedSize returns about how many bytes a node expands to, or limit+1 if that is less. anchors holds the sizes found so far.
func expandedSize(node *yamlnode.Node, limit int, anchors map[*yamlnode.Node]int) int {
	if node.Alias != nil {
		// An alias to a node that contains it counts as nothing here. The conversion refuses it.
		return anchors[node.Alias]
	}
	size := len(node.Value) + 1
	for _, child := range node.Content {
		size = min(size+expandedSize(child, limit, anchors), limit+1)
	}
	if node.Anchor != "" {
		anchors[node] = size
	}
	return size
}
