package pipeline

import "churn-exporter/internal/detect/operation"

// Past returns a pipeline for writes that were made before this process began. They reach the same State,
// but only the given counter: an earlier process may have counted them in its metrics.
//
// Until release is called, p's own operations wait. One of them would move the State's clock to the present,
// and hours of writes would then count as recent. Past must be called before any source starts.
func (p *Pipeline) Past(counter Counter) (past *Pipeline, release func()) {
	past = New(p.state, counter, p.showValues)
	// Equal values must get equal marks, before and after the start.
	past.masker = p.masker
	p.released = make(chan struct{})
	return past, func() { close(p.released) }
}

func (p *Pipeline) awaitPast() {
	if p.released != nil {
		<-p.released
	}
}

// submit hands an operation to the State.
func (p *Pipeline) submit(op *operation.Operation) {
	p.awaitPast()
	p.state.observe(op)
}
