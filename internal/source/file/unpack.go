package file

import (
	"archive/tar"
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	bufferBytes = 64 << 10
	// maxPackings bounds archives within archives, as one can be made to hold itself.
	maxPackings = 8
	// tarMagicAt is where a tar header says "ustar".
	tarMagicAt = 257
)

// file is a text, or what holds some.
type file struct {
	name string
	// isFound is true of one in a directory or an archive, which nobody has chosen.
	isFound  bool
	packings int
}

func (r *run) open(ctx context.Context, input Input) error {
	f := file{name: input.Name, isFound: input.Found}
	source, err := input.Open()
	if err != nil {
		return r.cannotRead(f, err)
	}
	defer source.Close()
	return r.unpack(ctx, f, source)
}

// cannotRead ends the run only for a file that was asked for by name.
func (r *run) cannotRead(f file, err error) error {
	// The file's name is not to be said twice.
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	if !f.isFound || errors.Is(err, context.Canceled) {
		return fmt.Errorf("%s: %w", f.name, err)
	}
	r.notes.sayOfFile("%s was skipped: %v.", f.name, err)
	return nil
}

// unpack undoes gzip and tar, whatever the file is called.
func (r *run) unpack(ctx context.Context, f file, source io.Reader) error {
	reader := bufio.NewReaderSize(stoppable{ctx, source}, bufferBytes)
	head, err := reader.Peek(4)
	if err != nil && !errors.Is(err, io.EOF) {
		return r.cannotRead(f, err)
	}
	if f.packings++; f.packings > maxPackings {
		return r.cannotRead(f, fmt.Errorf("it is packed more than %d times", maxPackings))
	}
	if format := unreadFormats[string(head)]; format != "" {
		return r.cannotRead(f, fmt.Errorf("it is a %s file; unpack it first, as only gzip and tar are read", format))
	}
	switch {
	case strings.HasPrefix(string(head), "\x1f\x8b"):
		unzipped, err := gzip.NewReader(reader)
		if err != nil {
			return r.cannotRead(f, fmt.Errorf("reading the gzip header: %w", err))
		}
		return r.unpack(ctx, f, unzipped)
	case isTar(reader):
		return r.untar(ctx, f, tar.NewReader(reader))
	default:
		return r.read(f, decoded(reader))
	}
}

var unreadFormats = map[string]string{"PK\x03\x04": "zip", "\x28\xb5\x2f\xfd": "zstd", "\xfd7zX": "xz", "BZh9": "bzip2"}

func isTar(reader *bufio.Reader) bool {
	// A pipe's first event may be shorter than a header, and is not to wait for one.
	if head, _ := reader.Peek(1); string(head) == "{" {
		return false
	}
	head, _ := reader.Peek(tarMagicAt + len("ustar\x00"))
	magic := string(head[min(len(head), tarMagicAt):])
	return magic == "ustar\x00" || magic == "ustar " && strings.Contains(string(head), "\x00")
}

func (r *run) untar(ctx context.Context, f file, archive *tar.Reader) error {
	for {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			r.notes.sayOfFile("%s: the rest of the archive was skipped: %v.", f.name, err)
			return nil
		case header.FileInfo().Mode().IsRegular() && header.Typeflag != tar.TypeLink && header.Typeflag != tar.TypeXGlobalHeader:
			member := file{name: fmt.Sprintf("%s: %.200s", f.name, header.Name), isFound: true, packings: f.packings}
			if err := r.unpack(ctx, member, archive); err != nil {
				return err
			}
		}
	}
}

// decoded undoes UTF-16, and drops a byte order mark.
func decoded(reader *bufio.Reader) io.Reader {
	head, _ := reader.Peek(2)
	// Without a mark, UTF-16 shows in the zero half of its first character.
	var fallback transform.Transformer = transform.Nop
	if len(head) >= 2 && head[0] != 0 && head[1] == 0 {
		fallback = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	} else if len(head) >= 2 && head[0] == 0 && head[1] != 0 {
		fallback = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	}
	return transform.NewReader(reader, unicode.BOMOverride(fallback))
}

// stoppable ends a long read when its context does.
type stoppable struct {
	ctx    context.Context
	reader io.Reader
}

func (s stoppable) Read(buffer []byte) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	return s.reader.Read(buffer)
}
