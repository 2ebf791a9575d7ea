package run

import (
	"io"
	"os"
	"sync"

	"golang.org/x/term"
)

// maxReplayedBytes is far more than a manifest.
const maxReplayedBytes = 64 << 20

// Input passes stdin on, unless it is a terminal, which would stop a background process group that read from it.
// With replay, each start is given all of it again, as `kubectl apply -f -` needs.
func Input(stdin io.Reader, replay bool) func() *os.File {
	if file, ok := stdin.(*os.File); stdin == nil || ok && term.IsTerminal(int(file.Fd())) {
		return func() *os.File { return nil }
	}
	all := sync.OnceValue(func() []byte {
		text, _ := io.ReadAll(io.LimitReader(stdin, maxReplayedBytes)) // The command reports an input that is cut short.
		return text
	})
	return func() *os.File {
		read, write, err := os.Pipe()
		if err != nil {
			return nil
		}
		go func() {
			defer write.Close()
			// An error means that the command has ended without reading it all.
			if replay {
				_, _ = write.Write(all())
			} else {
				_, _ = io.Copy(write, stdin)
			}
		}()
		return read
	}
}
