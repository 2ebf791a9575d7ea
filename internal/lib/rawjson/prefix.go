package rawjson

// ParsePrefix indexes the value with which text begins, and ignores what follows it.
// A value longer than MaxBytes reads as one that is cut off.
func (d *Doc) ParsePrefix(text string) (Value, error) {
	d.reset(text[:min(len(text), MaxBytes)])
	if _, err := d.value(0, 0, 0, 0, Value{}); err != nil {
		return Value{}, err
	}
	return Value{doc: d}, nil
}

// Offset returns where v begins in its document's text.
func (v Value) Offset() int {
	if v.doc == nil {
		return 0
	}
	return int(v.doc.nodes[v.at].start)
}

// RawKey returns Key as it is spelled, with its quotes.
func (v Value) RawKey() string {
	if v.doc == nil {
		return ""
	}
	n := &v.doc.nodes[v.at]
	return v.doc.text[n.keyStart:n.keyEnd]
}

// Release lets go of the text, which a Doc that waits in a pool would otherwise keep alive.
func (d *Doc) Release() {
	d.text = ""
	d.longStrings = nil
}
