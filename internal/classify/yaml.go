package classify

import (
	"errors"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/lib/timestamp"
	"churn-exporter/internal/lib/words"
)

// maxYAMLExpansion bounds the bytes that aliases can blow a document up to.
const maxYAMLExpansion = 4 * maxEmbeddedBytes

// yamlDocument is YAML rewritten as JSON, with each scalar as it was written.
type yamlDocument struct {
	value    rawjson.Value
	comments []string
	json     []byte
}

func asYAML(text string) (*yamlDocument, bool) {
	if !strings.Contains(text, ": ") && !strings.Contains(text, ":\n") && !strings.HasPrefix(text, "- ") {
		return nil, false
	}
	doc := &yamlDocument{json: []byte{'['}}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	count := 0
	for ; ; count++ {
		var root yaml.Node
		err := decoder.Decode(&root)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil || len(root.Content) != 1 || root.Content[0].Kind == yaml.ScalarNode {
			return nil, false
		}
		if count > 0 {
			doc.json = append(doc.json, ',')
		}
		doc.keepComments(&root)
		if !doc.write(root.Content[0], 0) {
			return nil, false
		}
	}
	documents, err := rawjson.Parse(string(doc.json) + "]")
	doc.value = documents
	return doc, err == nil && count > 0 && isRegular(documents, 0)
}

// classifyComments counts comments as content: "#cloud-config" is one.
func (y *yamlDocument) classifyComments(other *yamlDocument) Classification {
	slices.Sort(y.comments)
	slices.Sort(other.comments)
	mine := strings.Join(y.comments, "\n")
	theirs := strings.Join(other.comments, "\n")
	if mine == theirs {
		return equivalent
	}
	mine, _ = timestamp.Blank(mine)
	theirs, _ = timestamp.Blank(theirs)
	if mine == theirs {
		return restamped
	}
	return changed
}

func (y *yamlDocument) keepComments(n *yaml.Node) {
	for _, comment := range []string{n.HeadComment, n.LineComment, n.FootComment} {
		if comment != "" {
			y.comments = append(y.comments, comment)
		}
	}
	for _, child := range n.Content {
		y.keepComments(child)
	}
}

func (y *yamlDocument) write(n *yaml.Node, depth int) bool {
	// A custom tag, such as !Ref, means something that only its reader knows.
	if depth > maxEmbeddedDepth || len(y.json) > maxYAMLExpansion || n.Style&yaml.TaggedStyle != 0 {
		return false
	}
	switch n.Kind {
	case yaml.AliasNode:
		return y.write(n.Alias, depth+1)
	case yaml.ScalarNode:
		y.writeScalar(n)
		return true
	case yaml.SequenceNode:
		y.json = append(y.json, '[')
		for i, item := range n.Content {
			if i > 0 {
				y.json = append(y.json, ',')
			}
			if !y.write(item, depth+1) {
				return false
			}
		}
		y.json = append(y.json, ']')
		return true
	default:
		return y.writeMapping(n, depth)
	}
}

func (y *yamlDocument) writeMapping(n *yaml.Node, depth int) bool {
	y.json = append(y.json, '{')
	for i := 0; i+1 < len(n.Content); i += 2 {
		key := n.Content[i]
		// A top-level key with a space in it is the start of a sentence.
		if key.Kind != yaml.ScalarNode || depth == 0 && key.Style == 0 && strings.Contains(key.Value, " ") {
			return false
		}
		if i > 0 {
			y.json = append(y.json, ',')
		}
		y.writeString(key.Value)
		y.json = append(y.json, ':')
		if !y.write(n.Content[i+1], depth+1) {
			return false
		}
	}
	y.json = append(y.json, '}')
	return true
}

func (y *yamlDocument) writeString(text string) {
	y.json = append(y.json, words.QuoteJSON(text)...)
}

// yaml11Booleans are strings to this parser and booleans to many others, so quoting one changes it.
var yaml11Booleans = []string{"y", "n", "yes", "no", "on", "off"}

func (y *yamlDocument) writeScalar(n *yaml.Node) {
	tag := n.ShortTag()
	isOldBoolean := n.Style == 0 && len(n.Value) <= 3 && slices.Contains(yaml11Booleans, strings.ToLower(n.Value))
	switch {
	case tag == "!!null":
		y.json = append(y.json, "null"...)
	case (tag == "!!str" || tag == "!!timestamp") && !isOldBoolean:
		y.writeString(n.Value)
	case isValidJSON(n.Value):
		y.json = append(y.json, n.Value...)
	default:
		// 0x1F and .inf have no JSON form, and must differ from the strings that look like them.
		y.writeString("\x00" + n.Value)
	}
}
