package report

import (
	"testing"

	"churn-exporter/internal/model"
)

func TestGrowthIsPutDownToACreatorOnlyIfThereAreMoreObjects(t *testing.T) {
	for added, want := range map[int]Answer{
		3: {"The most growth is by helm, with 2.0 kB of configmaps in shop.", "helm"},
		0: {"The most growth is in configmaps in shop, which got larger by 2.0 kB.", ""},
	} {
		h := model.Holding{Controller: "helm", Resource: "configmaps", Namespace: "shop", Growth: model.Amount{Count: added, Bytes: 2000}}
		storage := Storage{model.Storage{Census: model.Census{Objects: []model.Holding{h}}, FastestGrowing: &h}}
		if got := storage.Answers(); len(got) != 1 || got[0] != want {
			t.Errorf("with %d more objects: %+v", added, got)
		}
	}
}
