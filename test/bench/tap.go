package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"churn-exporter/test/daemon"
	"churn-exporter/test/process"
)

// endpoint is an API server, reached directly or through the tap.
type endpoint struct {
	client *http.Client
	host   string
}

func newEndpoint(config *rest.Config) (endpoint, error) {
	client, err := rest.HTTPClientFor(config)
	return endpoint{client, config.Host}, err
}

// send returns the size of the answer.
func (e endpoint) send(ctx context.Context, method, path, body string) (int64, error) {
	request, err := http.NewRequestWithContext(ctx, method, e.host+path, strings.NewReader(body))
	if err != nil {
		return 0, err
	}
	request.Header.Set("Content-Type", "application/merge-patch+json")
	response, err := e.client.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return 0, fmt.Errorf("%s %s: %s", method, path, response.Status)
	}
	return io.Copy(io.Discard, response.Body)
}

// tapped is `churn-exporter run` around a command that only says where its kubeconfig is.
type tapped struct {
	*process.Process
	endpoint
}

var kubeconfigLine = regexp.MustCompile(`(?m)^at (.+)\n`)

func (r replayer) startTap(ctx context.Context, kubeconfig string) (*tapped, error) {
	binary, err := daemon.Binary()
	if err != nil {
		return nil, err
	}
	log := filepath.Join(r.cp.Dir, fmt.Sprint("tap-", time.Now().UnixNano(), ".log"))
	t := &tapped{}
	cmd := exec.Command(binary, "run", "--kubeconfig", kubeconfig, "--for=1h", "--output=json", "--", "sh", "-c", `echo "at $KUBECONFIG"; exec sleep 3600`)
	t.Process, err = process.Start(cmd, log)
	if err != nil {
		return nil, err
	}
	err = t.Await(ctx, func(context.Context) error {
		line := kubeconfigLine.FindStringSubmatch(t.Logs())
		if line == nil {
			return errors.New("the command has not started")
		}
		config, err := clientcmd.BuildConfigFromFlags("", line[1])
		if err == nil {
			t.endpoint, err = newEndpoint(config)
		}
		return err
	})
	if err != nil {
		t.Kill()
	}
	return t, err
}

// counted ends the run, and returns how many requests in its report meet a condition, such as verb=="patch".
func (t *tapped) counted(condition string) (n int) {
	_ = t.Stop(time.Minute) // The exit code says whether the benchmark's own writes look like a loop.
	_, report, _ := strings.Cut(t.Logs(), "\n")
	for _, count := range gjson.Get(report, "requests.#("+condition+")#.count").Array() {
		n += int(count.Int())
	}
	return n
}

func (b *bench) tap(ctx context.Context) error {
	return b.withReplayer(ctx, 1, func(r replayer) error { return errors.Join(r.tapLatency(ctx), r.tapDrops(ctx), r.tapMemory(ctx)) })
}

// tapLatency sends the same requests to a real API server with and without the tap. The
// two take turns each second, since a shared machine's speed drifts.
func (r replayer) tapLatency(ctx context.Context) error {
	const perSecond, objects, collection = 200, 50, "/api/v1/namespaces/default/configmaps"
	turns := max(2, r.updates/500)
	var manifest strings.Builder
	for i := range objects {
		fmt.Fprintf(&manifest, "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: c%d, namespace: default}, data: {text: %s}}\n", i, strings.Repeat("x", 4<<10))
	}
	direct, err := newEndpoint(r.cp.Config())
	if err := errors.Join(err, r.cp.Apply(ctx, manifest.String())); err != nil {
		return err
	}
	tap, err := r.startTap(ctx, r.cp.Kubeconfig)
	if err != nil {
		return err
	}
	defer tap.Kill()

	status("sending %d requests a second, in %d turns with and without the tap", perSecond, turns)
	idle, err := settledUsage(ctx, tap.Process)
	if err != nil {
		return err
	}
	var mu sync.Mutex
	took := map[endpoint]map[string][]float64{direct: {}, tap.endpoint: {}}
	for turn := range 2 * turns {
		to := []endpoint{direct, tap.endpoint}[turn%2]
		// A controller hears of its own writes, by the way that it sends them.
		watching, stop := context.WithCancel(ctx)
		go func() { _, _ = to.send(watching, http.MethodGet, collection+"?watch=true", "") }()
		var requests errgroup.Group
		pace := time.NewTicker(time.Second / perSecond)
		for i := range perSecond {
			<-pace.C
			method := http.MethodGet
			body := ""
			if i%2 == 1 {
				method = http.MethodPatch
				body = fmt.Sprintf(`{"data":{"n":"%d"}}`, turn*perSecond+i)
			}
			requests.Go(func() error {
				began := time.Now()
				_, err := to.send(ctx, method, fmt.Sprint(collection, "/c", i/2%objects), body)
				elapsed := time.Since(began)
				mu.Lock()
				defer mu.Unlock()
				took[to][method] = append(took[to][method], float64(elapsed.Microseconds()))
				return err
			})
		}
		pace.Stop()
		err := requests.Wait()
		stop()
		if err != nil {
			return err
		}
	}
	done, err := settledUsage(ctx, tap.Process)
	if err := errors.Join(err, expect("writes through the tap", float64(tap.counted(`verb=="patch"`)), turns*perSecond/2)); err != nil {
		return err
	}

	rows := []string{"request\tdirect\tthrough the tap\tadded\tratio"}
	for _, method := range []string{http.MethodGet, http.MethodPatch} {
		without := median(took[direct][method])
		with := median(took[tap.endpoint][method])
		rows = append(rows, fmt.Sprintf("%s\t%.0f µs\t%.0f µs\t%.0f µs\t%.2f", method, without, with, with-without, with/without))
		r.verdicts.atMost("tap: ms added to the median "+method, (with-without)/1000, 1)
	}
	printTable(os.Stdout, fmt.Sprintf("The tap: median of %d requests of each kind, at %d a second in all; it used %.0f µs of CPU for each",
		turns*perSecond/2, perSecond, microsecondsEach(done.cpu-idle.cpu, turns*perSecond)), rows)
	return nil
}

// tapDrops measures the tap's CPU for a dropped patch that holds all of a ConfigMap's data, which it compares with
// what is stored, and for an empty one, which has the same answer and needs no comparison.
func (r replayer) tapDrops(ctx context.Context) error {
	const bytesPerKey = 100
	rows := []string{"object\tempty patch\tall its data"}
	for _, size := range []struct{ kilobytes, patches int }{{4, 100}, {1000, 20}} {
		keys := make([]string, size.kilobytes*1000/bytesPerKey)
		for i := range keys {
			keys[i] = fmt.Sprintf(`"key-%05d":"%085d"`, i, i)
		}
		data := `"data":{` + strings.Join(keys, ",") + "}"
		name := fmt.Sprint("dropped-", size.kilobytes)
		if err := r.cp.Apply(ctx, `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"namespace":"default","name":"`+name+`"},`+data+"}"); err != nil {
			return err
		}
		row := fmt.Sprint(size.kilobytes, " kB")
		for _, patch := range []string{"{}", "{" + data + "}"} {
			cpu, err := r.cpuOfPatches(ctx, "/api/v1/namespaces/default/configmaps/"+name, patch, size.patches)
			if err != nil {
				return err
			}
			row += fmt.Sprintf("\t%.1f ms", microsecondsEach(cpu, size.patches)/1000)
		}
		rows = append(rows, row)
	}
	printTable(os.Stdout, "The tap: CPU for one dropped patch", rows)
	return nil
}

// cpuOfPatches sends one patch again and again through a new tap.
func (r replayer) cpuOfPatches(ctx context.Context, path, patch string, count int) (time.Duration, error) {
	// At this pace the tap's queue holds all that it has yet to analyse.
	const pause = 50 * time.Millisecond
	tap, err := r.startTap(ctx, r.cp.Kubeconfig)
	if err != nil {
		return 0, err
	}
	defer tap.Kill()
	// The tap can prove that a patch was dropped once it knows the version before.
	_, readErr := tap.send(ctx, http.MethodGet, path, "")
	idle, err := settledUsage(ctx, tap.Process)
	err = errors.Join(readErr, err)
	for i := 0; i < count && err == nil; i++ {
		time.Sleep(pause)
		_, err = tap.send(ctx, http.MethodPatch, path, patch)
	}
	if err != nil {
		return 0, err
	}
	done, err := settledUsage(ctx, tap.Process)
	return done.cpu - idle.cpu, errors.Join(err, expect("dropped patches", float64(tap.counted(`outcome=="dropped"`)), count))
}

// tapMemory sends one LIST through the tap, and then one four times as long through another.
func (r replayer) tapMemory(ctx context.Context) error {
	const podsIn100MB, factor = 14_500, 4
	rows := []string{"list\tpeak RSS\ttime, direct\ttime, through the tap"}
	var peaks []float64
	for _, pods := range []int{podsIn100MB, factor * podsIn100MB} {
		status("listing %d Pods through the tap", pods)
		row, peak, err := r.listThroughTap(ctx, pods)
		if err != nil {
			return err
		}
		rows = append(rows, row)
		peaks = append(peaks, peak)
	}
	printTable(os.Stdout, "The tap: one LIST in one piece, from the replay server", rows)
	r.verdicts.atMost("tap: peak RSS in MiB with a list of 100 MB", peaks[0], 128)
	r.verdicts.atMost("tap: peak RSS with 400 MB / with 100 MB", peaks[1]/peaks[0], 1.5)
	return nil
}

func (r replayer) listThroughTap(ctx context.Context, pods int) (row string, peakMiB float64, err error) {
	server, err := startReplay(r.cp, r.recording, pods, 0, plainList)
	if err != nil {
		return "", 0, err
	}
	defer server.close()
	tap, err := r.startTap(ctx, server.kubeconfig)
	if err != nil {
		return "", 0, err
	}
	defer tap.Kill()
	config := r.cp.Config()
	config.Host = server.server.URL
	direct, err := newEndpoint(config)
	if err != nil {
		return "", 0, err
	}
	var sizes [2]int64
	var seconds [2]float64
	for i, to := range []endpoint{direct, tap.endpoint} {
		began := time.Now()
		sizes[i], err = to.send(ctx, http.MethodGet, "/api/v1/pods", "")
		if err != nil {
			return "", 0, err
		}
		seconds[i] = time.Since(began).Seconds()
	}
	used, err := settledUsage(ctx, tap.Process)
	row = fmt.Sprintf("%d MB\t%.0f MiB\t%.2f s\t%.2f s", sizes[1]/1e6, used.peakMiB, seconds[0], seconds[1])
	return row, used.peakMiB, errors.Join(err, expect("bytes through the tap", float64(sizes[1]), int(sizes[0])))
}
