package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var (
	consoleBlock = regexp.MustCompile("(?ms)^```console\n.*?^```$")
	configBlock  = regexp.MustCompile("(?ms)^```yaml\n((?:thresholds|expected|controllers):.*?)^```$")
	codeBlock    = regexp.MustCompile("(?ms)^```.*?^```$")
	prompt       = regexp.MustCompile(`(?m)^\$ `)
	link         = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading      = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor  = regexp.MustCompile(`[^\w -]`)
)

// manualPages returns the text of each page, by its absolute path.
func manualPages(t *testing.T) map[string]string {
	t.Helper()
	pages := map[string]string{}
	for _, top := range []string{"README.md", "CHANGELOG.md", "CONTRIBUTING.md", "docs", "test/bench/README.md", "deploy/helm/churn-exporter/README.md"} {
		err := filepath.WalkDir(filepath.Join(checkout(t), top), func(path string, _ fs.DirEntry, err error) error {
			if filepath.Ext(path) == ".md" {
				pages[path] = textOf(t, path)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return pages
}

func checkout(t *testing.T) string {
	t.Helper()
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func textOf(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func saveText(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// In a console block, "$ cat FILE" provides a file, and "$ churn-exporter analyze" is run as from the top of the checkout.
// All other commands need a cluster.
func TestTheManualsExamples(t *testing.T) {
	pages := manualPages(t)
	sources := filepath.Join(checkout(t), "cmd")
	t.Chdir(t.TempDir())
	if err := os.Symlink(sources, "cmd"); err != nil {
		t.Fatal(err)
	}

	ran := 0
	for path, page := range pages {
		fresh := consoleBlock.ReplaceAllStringFunc(page, func(block string) string {
			steps := prompt.Split(strings.TrimSuffix(block, "```"), -1)
			for i, step := range steps {
				command, shown, _ := strings.Cut(step, "\n")
				if name, ok := strings.CutPrefix(command, "cat "); ok {
					saveText(t, filepath.Base(name), shown)
				} else if strings.HasPrefix(command, "churn-exporter analyze ") {
					got := execute(t, "", strings.Fields(command)[1:]...)
					// A page must quote the beginning of any warning that its example gives.
					warning, _, _ := strings.Cut(got.stderr, ". ")
					if got.code == exitError || !strings.Contains(page, warning) {
						t.Fatalf("%s: %s: exit %d\n%s", path, command, got.code, got.stderr)
					}
					steps[i] = command + "\n" + cutLike(shown, got.stdout)
					ran++
				}
			}
			return strings.Join(steps, "$ ") + "```"
		})
		if diff := cmp.Diff(page, fresh); diff != "" && *update {
			saveText(t, path, fresh)
		} else if diff != "" {
			t.Errorf("%s is out of date; refresh it with -update:\n%s", path, diff)
		}
	}
	if ran == 0 {
		t.Error("the manual has no example to run")
	}
}

// cutLike cuts output to as many paragraphs as shown has, if that ends in a line of three dots.
func cutLike(shown, output string) string {
	const more = "\n...\n"
	const gap = "\n\n"
	paragraphs := strings.Split(output, gap)
	keep := strings.Count(shown, gap) + 1
	if !strings.HasSuffix(shown, more) || keep >= len(paragraphs) {
		return output
	}
	return strings.Join(paragraphs[:keep], gap) + more
}

func TestTheManualsConfigurationsLoad(t *testing.T) {
	file := filepath.Join(t.TempDir(), "config.yaml")
	loaded := 0
	for path, page := range manualPages(t) {
		for _, block := range configBlock.FindAllStringSubmatch(page, -1) {
			saveText(t, file, block[1])
			if got := execute(t, loopingConfigMap("m", "k", ""), "analyze", "--config", file, "-"); got.code == exitError {
				t.Errorf("%s: %s", path, got.stderr)
			}
			loaded++
		}
	}
	if loaded == 0 {
		t.Error("the manual has no configuration to load")
	}
}

func TestTheManualsLinks(t *testing.T) {
	for path, page := range manualPages(t) {
		for _, match := range link.FindAllStringSubmatch(codeBlock.ReplaceAllString(page, ""), -1) {
			if strings.Contains(match[1], "://") {
				continue
			}
			target := path
			file, anchor, _ := strings.Cut(match[1], "#")
			if file != "" {
				target = filepath.Join(filepath.Dir(path), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", path, err)
			} else if anchor != "" && !slices.Contains(anchorsOf(textOf(t, target)), anchor) {
				t.Errorf("%s: %s leads to no heading", path, match[1])
			}
		}
	}
}

// anchorsOf names a page's headings as GitHub does.
func anchorsOf(page string) (anchors []string) {
	for _, match := range heading.FindAllStringSubmatch(codeBlock.ReplaceAllString(page, ""), -1) {
		anchors = append(anchors, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return anchors
}

func TestTheManualNamesEveryPackage(t *testing.T) {
	page := textOf(t, "../../docs/architecture.md")
	packages, err := os.ReadDir("../../internal")
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range packages {
		if p.IsDir() && !regexp.MustCompile("(?m)^\\|[^|]*`"+p.Name()+"`").MatchString(page) {
			t.Errorf("internal/%s is not in the table of docs/architecture.md", p.Name())
		}
	}
}
