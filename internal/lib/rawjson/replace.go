package rawjson

// ReplacedBy returns the text of v's whole document, with raw in the place of v. v must exist.
func (v Value) ReplacedBy(raw string) string {
	n := &v.doc.nodes[v.at]
	return v.doc.text[:n.start] + raw + v.doc.text[n.end:]
}
