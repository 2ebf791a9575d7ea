package rawjson

// Holds reports whether inner is v or lies inside it. A value of another document never does.
func (v Value) Holds(inner Value) bool {
	return v.doc != nil && v.doc == inner.doc && v.at <= inner.at && inner.at < v.doc.nodes[v.at].next
}
