package config

import (
	"context"
	"fmt"
	"os"
	"time"
)

// Follow reads a file at each interval until ctx ends, and calls changed with the result of each new content, the first
// included. It polls, since the kubelet swaps a ConfigMap by a link two levels up, and editors replace the file.
func Follow(ctx context.Context, path string, interval time.Duration, changed func(Config, error)) {
	// A pipe can be read only once.
	if info, err := os.Stat(path); path == "" || err == nil && !info.Mode().IsRegular() {
		return
	}
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	var previous, reported string
	for {
		text, err := readFile(path)
		// A file that is being written is empty or cut for a moment, and may then be valid. So it must read the same twice.
		content := fmt.Sprint(err, string(text))
		if content == previous && content != reported {
			reported = content
			changed(parseFile(path, text, err))
		}
		previous = content
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}
