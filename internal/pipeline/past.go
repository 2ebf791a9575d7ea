package pipeline

// Past returns a pipeline for writes that were made before this process began. They reach the same State,
// but only the given counter: an earlier process may have counted them in its metrics.
func (p *Pipeline) Past(counter Counter) *Pipeline {
	past := New(p.state, counter, p.showValues)
	// Equal values must get equal marks, before and after the start.
	past.masker = p.masker
	return past
}
