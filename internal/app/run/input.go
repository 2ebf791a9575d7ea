package run

import (
	"io"
	"os"
	"sync"

	"golang.org/x/term"
)

// maxReplayedBytes is far more than a manifest needs.
const maxReplayedBytes = 64 << 20

// Input returns a Command's Input that passes stdin on. With replay, each start gets all of it again, as `kubectl apply -f -` needs.
// A terminal is not passed on, because a background process group that reads from one is stopped.
func Input(stdin io.Reader, replay bool) func() *os.File {
	file, isFile := stdin.(*os.File)
	isTerminal := isFile && term.IsTerminal(int(file.Fd()))
	if stdin == nil || isTerminal {
		return nil
	}
	readAll := sync.OnceValue(func() []byte {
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
				_, _ = write.Write(readAll())
			} else {
				_, _ = io.Copy(write, stdin)
			}
		}()
		return read
	}
}
