package advice

import "churn-exporter/internal/model"

// explainDrops gives a no-op-loop the explanation of its latest write, and the advice that follows from it.
func explainDrops(f *model.Finding) {
	f.DropExplanation = model.DropExplanation{}
	if f.Pattern != model.NoOpLoop || len(f.Samples) == 0 {
		return
	}
	f.DropExplanation = f.Samples[len(f.Samples)-1].DropExplanation
	steps := f.HowToStop()
	if len(steps) > 0 {
		// They take the place of the first step, which can only guess at the reason.
		f.Advice.Steps = append(steps, f.Advice.Steps[1:]...)
	}
}
