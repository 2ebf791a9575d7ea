package oneshot

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"

	"churn-exporter/internal/source/file"
)

// inputs are the files of one analyze, and how far it has come with them.
type inputs struct {
	files []file.Input
	// size is their total, which is unknown if one of them is a pipe.
	size   int64
	isPipe bool
	read   atomic.Int64
	// beforeRead is called whenever a read may have to wait.
	beforeRead func()
	// judged is zero until an audit log has been sorted. Then it is one more than the percentage that has been judged.
	judged atomic.Int64
}

// findInputs replaces each directory with the files in it.
func findInputs(names []string, stdin io.Reader) (*inputs, error) {
	in := &inputs{}
	for _, name := range names {
		if name == "-" {
			in.add(file.Input{Name: "standard input", IsPipe: true}, func() (io.ReadCloser, error) { return io.NopCloser(stdin), nil })
			continue
		}
		info, err := os.Stat(name)
		if err != nil || !info.IsDir() {
			in.addFile(name, info, false)
			continue
		}
		before := len(in.files)
		in.addDirectory(name)
		if len(in.files) == before {
			return nil, fmt.Errorf("%s: the directory holds no file", name)
		}
	}
	return in, nil
}

func (in *inputs) addDirectory(root string) {
	// What cannot be read becomes a warning, so the walk has no error.
	_ = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		name := filepath.Join(root, path)
		if err == nil && entry.IsDir() {
			return nil
		}
		var info fs.FileInfo
		if err == nil {
			info, err = os.Stat(name)
		}
		if err == nil && !info.Mode().IsRegular() {
			// A pipe may never end, and a link to a directory may lead in a circle.
			err = errors.New("it is no regular file")
		}
		if err != nil {
			in.add(file.Input{Name: name, Found: true}, func() (io.ReadCloser, error) { return nil, err })
		} else {
			in.addFile(name, info, true)
		}
		return nil
	})
}

func (in *inputs) addFile(name string, info fs.FileInfo, found bool) {
	input := file.Input{Name: name, Found: found}
	if info != nil {
		in.size += info.Size()
		input.IsPipe = !info.Mode().IsRegular()
	}
	in.add(input, func() (io.ReadCloser, error) { return os.Open(name) })
}

func (in *inputs) add(input file.Input, open func() (io.ReadCloser, error)) {
	input.Open = func() (io.ReadCloser, error) {
		reader, err := open()
		return countingReader{reader, in}, err
	}
	in.files = append(in.files, input)
	in.isPipe = in.isPipe || input.IsPipe
}

func (in *inputs) setJudged(done, total int) { in.judged.Store(1 + 100*int64(done)/int64(total)) }

func (in *inputs) progress() string {
	switch judged := in.judged.Load(); {
	case judged > 0:
		return fmt.Sprintf("Sorted, and judged %d%%", judged-1)
	case in.isPipe || in.size == 0:
		return fmt.Sprintf("Read %d MiB", in.read.Load()>>20)
	default:
		return fmt.Sprintf("Read %d%%", min(100, 100*in.read.Load()/in.size))
	}
}

type countingReader struct {
	io.ReadCloser
	inputs *inputs
}

func (c countingReader) Read(buffer []byte) (int, error) {
	if c.inputs.isPipe {
		c.inputs.beforeRead()
	}
	n, err := c.ReadCloser.Read(buffer)
	c.inputs.read.Add(int64(n))
	return n, err
}
