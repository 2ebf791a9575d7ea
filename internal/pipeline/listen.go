package pipeline

import "churn-exporter/internal/model"

// Listener is a Counter that need not hear what was shed.
type Listener interface {
	Write(*model.Write)
	Created(model.Creation)
	Deleted(model.Object)
}

// Listen adds a listener beside the pipeline's counter. It must be called before any source starts.
func (p *Pipeline) Listen(l Listener) { p.counter = tee{p.counter, l} }

type tee struct {
	Counter
	also Listener
}

func (t tee) Write(w *model.Write) {
	t.Counter.Write(w)
	t.also.Write(w)
}

func (t tee) Created(c model.Creation) {
	t.Counter.Created(c)
	t.also.Created(c)
}

func (t tee) Deleted(o model.Object) {
	t.Counter.Deleted(o)
	t.also.Deleted(o)
}
