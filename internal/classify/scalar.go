package classify

import (
	"slices"
	"strings"

	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/lib/timestamp"
	"churn-exporter/internal/lib/words"
)

// scalars judges two strings, numbers or booleans that differ.
func (d *differ) scalars(a, b rawjson.Value) Classification {
	if d.changeOrAck() == generationAck {
		return generationAck
	}
	x := a.Text()
	y := b.Text()
	switch {
	case d.isImage():
		return changed
	case d.sameQuantity(x, y):
		return equivalent
	case a.Kind() != b.Kind():
		return changed
	case areEpochs(d.path.Name(), x, y):
		return restamped
	case a.Kind() != rawjson.String:
		return changed
	case d.sameDuration(x, y):
		return equivalent
	default:
		return d.strings(x, y)
	}
}

func (d *differ) changeOrAck() Classification {
	if d.path.Field(0) == "observedGeneration" {
		return generationAck
	}
	return changed
}

// isImage is true where a value picks what runs, whatever its tag looks like.
func (d *differ) isImage() bool {
	name := d.path.Name()
	return name == "image" || name == "imageID" || name == "tag" || strings.HasSuffix(name, "Image")
}

var referenceWords = []string{"name", "version", "path", "file", "ref", "url", "uri", "snapshot", "backup", "images"}

// isReference is true for a name or a URL. With another timestamp in it, it points at another thing.
func (d *differ) isReference(text string) bool {
	if strings.ContainsAny(text, " \t\n\"") {
		return false
	}
	key := words.Split(d.path.Name())
	return strings.Contains(text, "://") || len(key) > 0 && slices.Contains(referenceWords, key[len(key)-1])
}

func (d *differ) strings(x, y string) Classification {
	blankX, timesX := timestamp.Blank(x)
	blankY, timesY := timestamp.Blank(y)
	differsOnlyInTimestamps := blankX == blankY && len(timesX) == len(timesY) && len(timesX) > 0
	if differsOnlyInTimestamps {
		isWhole := timesX[0].End-timesX[0].Start == len(x)
		if !isWhole && d.isReference(blankX) {
			return changed
		}
		return classifyTimestamps(x, y, timesX, timesY)
	}
	if differsOnlyInEpochs(blankX, blankY) {
		return restamped
	}
	classification, isDocument := d.documents(x, y)
	switch {
	case isDocument && classification != changed:
		return classification
	// Lines that swap places in a document may have moved to another parent.
	case !isDocument && isReorderedText(x, y):
		if isNumberList(x) {
			return realReorder
		}
		return d.reorderOf(rawjson.Value{})
	case !isDocument && len(timesX) > 0 && isReorderedText(blankX, blankY):
		return graver(restamped, d.reorderOf(rawjson.Value{}))
	case differsOnlyInIDs(d.path.Name(), blankX, blankY):
		return volatile
	default:
		return changed
	}
}
