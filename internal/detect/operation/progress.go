package operation

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"churn-exporter/internal/classify"
	"churn-exporter/internal/lib/fieldpath"
	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/lib/words"
	"churn-exporter/internal/model"
)

var (
	risingWords  = []string{"progress", "percent", "percentage", "pct"}
	fallingWords = []string{"remaining", "pending", "left", "outstanding"}
	// endlessWords count what a controller does, not what it has to do.
	endlessWords = []string{
		"retry", "retries", "attempt", "attempts", "reconcile", "reconciles", "failure", "failures", "errors",
		"restarts", "generation", "version", "revision", "poll", "polls", "heartbeat", "heartbeats",
	}
	doneWords = []string{"done", "ready", "succeeded", "completed", "finished", "processed", "updated", "available", "current"}
	// totalWords make a total of any key, and totalKeys only alone: targetPort is none.
	totalWords = []string{"total", "desired", "expected"}
	totalKeys  = []string{"target", "size", "count", "replicas", "completions"}
	// settingWords make a number no amount of work: syncIntervalSeconds does not end syncCount.
	settingWords = []string{"interval", "period", "timeout", "delay", "ttl", "seconds", "minutes", "ms", "millis", "port"}
	// stepWords name what a rollout moves in a spec, a step at a time: down to nothing, or up to a full weight.
	stepWords = []string{"replicas", "partition", "weight"}
	// Two keys that share only one of these are not about one thing.
	vagueWords = []string{"last", "count", "current", "observed", "time", "seconds", "number", "num", "of", "port", "id"}

	// "42%", "3/50" or "3 of 50", but not the end of 10.0.0.3/24.
	fraction  = regexp.MustCompile(`(?:^|[^\d.])(\d+(?:\.\d+)?) ?(?:%|[A-Za-z]{0,3} ?(?:/|of|out of) ?(\d+(?:\.\d+)?))`)
	countdown = regexp.MustCompile(`(\d+) (?:[A-Za-z]+ ){0,2}(?:remaining|left|to go)`)
)

// Progress places a field that has moved toward an end.
type Progress struct {
	HasEnd     bool
	Value, End float64
}

// CountsAttempts reports whether the field's name says that it counts what a controller does, not what it has to do.
func (f *Field) CountsAttempts() bool { return words.Any(words.Split(f.Steps.Field(0)), endlessWords) }

// movement says which way a number, or a number in text, went, and toward what.
func movement(before, after rawjson.Value, c classify.Change) (way int, progress Progress) {
	was, wasNumber := number(c.Old)
	is, isNumber := number(c.New)
	switch {
	case wasNumber && isNumber:
		if way = cmp.Compare(is, was); c.Cause == model.Changed {
			progress = towardEnd(before, after, c.Path, is, way)
		}
	case c.Cause == model.Changed:
		way, progress = movementInText(c.Old.Text(), c.New.Text())
	}
	return way, progress
}

// towardEnd looks for the end of a number, or of a list's length, that went up or down as way says.
func towardEnd(before, after rawjson.Value, path fieldpath.Path, value float64, way int) Progress {
	own := words.Split(path.Field(0))
	if way == 0 || words.Any(own, endlessWords) {
		return Progress{}
	}
	isList := path.In(after).Kind() == rawjson.Array
	p := Progress{Value: value}
	// An end has not been passed. Of several, the nearest counts.
	offer := func(end float64) {
		if (end-value)*float64(way) >= 0 && (!p.HasEnd || math.Abs(end-value) < math.Abs(p.End-value)) {
			p.HasEnd, p.End = true, end
		}
	}
	offerFrom := func(parent fieldpath.Path, isEnd func(key string) bool) {
		was := parent.In(before)
		for member := range parent.In(after).Children() {
			end, ok := number(member)
			if isList && member.Kind() == rawjson.Array {
				end, ok = float64(member.Len()), true
			}
			// An end stands still.
			if ok && isEnd(member.Key()) && was.Get(member.Key()).Raw() == member.Raw() {
				offer(end)
			}
		}
	}
	offerFrom(path[:len(path)-1], func(key string) bool {
		return words.Any(words.Split(key), totalWords) || way > 0 && (sharesNoun(own, key) || slices.Contains(totalKeys, key))
	})
	offerFrom(fieldpath.Path{{Field: "spec"}}, func(key string) bool {
		return sharesNoun(own, key) || way > 0 && (words.Any(words.Split(key), totalWords) || slices.Contains(totalKeys, key) && (words.Any(own, doneWords) || isList && words.Any(own, countWords)))
	})
	if len(path) > 2 {
		// As in copied.bytes and total.bytes.
		offerFrom(append(slices.Clip(path[:len(path)-2]), fieldpath.Step{Field: "total"}), func(key string) bool { return key == path.Field(0) })
	}
	said, isStep := append(words.Split(path.Field(1)), own...), path.Under("spec") && words.Any(own, stepWords)
	switch {
	case way < 0 && (isStep || words.Any(said, fallingWords)):
		offer(0)
	case way > 0 && (isStep && slices.Contains(own, "weight") || words.Any(said, risingWords)):
		// A share of one, or of a hundred.
		offer(1)
		offer(100)
	}
	return p
}

// number also reads one from a string, which is all that an annotation can hold, and sizes such as 1.5Gi or 20 MB.
func number(v rawjson.Value) (float64, bool) {
	const longest = 24
	text := v.Text()
	// Most that begins with a digit is an instant, and a failed parse is costly.
	if text == "" || len(text) > longest || text[0] > '9' || strings.Contains(text, ":") {
		return 0, false
	}
	digits := strings.TrimRight(text, " kKMGTiB")
	n, err := strconv.ParseFloat(digits, 64)
	if unit := strings.ToUpper(strings.TrimSpace(text[len(digits):])); unit != "" {
		// Only the order of sizes matters here, so 1000 will do for 1024.
		n *= math.Pow(1000, float64(strings.IndexByte("KMGT", unit[0])+1))
	}
	return n, err == nil
}

func sharesNoun(own []string, key string) bool {
	other := words.Split(key)
	if words.Any(other, settingWords) && !words.Any(own, settingWords) {
		return false
	}
	return slices.ContainsFunc(other, func(word string) bool {
		return slices.Contains(own, word) && !slices.Contains(vagueWords, word)
	})
}

// movementInText gives 1 if a fraction or a countdown in the text has advanced, or else -1 if one has gone back.
func movementInText(was, is string) (way int, progress Progress) {
	const longest = 512
	if len(was) > longest || len(is) > longest || !mayTellProgress(was) || !mayTellProgress(is) {
		return 0, Progress{}
	}
	parse := func(text string, otherwise float64) float64 {
		if n, err := strconv.ParseFloat(text, 64); err == nil {
			return n
		}
		return otherwise
	}
	if from, to := countdown.FindStringSubmatch(was), countdown.FindStringSubmatch(is); from != nil && to != nil {
		way, progress.Value = cmp.Compare(parse(from[1], 0), parse(to[1], 0)), parse(to[1], 0)
	}
	earlier, later := fraction.FindAllStringSubmatch(was, -1), fraction.FindAllStringSubmatch(is, -1)
	for i := range min(len(earlier), len(later)) {
		from, to, total := parse(earlier[i][1], 0), parse(later[i][1], 0), parse(later[i][2], 100)
		// A total may grow as more work is found.
		if way <= 0 && from != to && to <= total && parse(earlier[i][2], 100) <= total {
			way, progress.Value, progress.End = cmp.Compare(to, from), to, total
		}
	}
	if way < 0 && fraction.ReplaceAllString(was, "") != fraction.ReplaceAllString(is, "") {
		// The next stage begins at its own start.
		return 0, Progress{}
	}
	progress.HasEnd = way > 0
	return way, progress
}

func mayTellProgress(text string) bool {
	return slices.ContainsFunc([]string{"%", "/", " of ", " remaining", " left", " to go"}, func(sign string) bool { return strings.Contains(text, sign) })
}
