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
	// maxLayers bounds archives within archives, since one can be made to hold itself.
	maxLayers = 8
	// maxExpansion is a little more than one layer of gzip can reach, which is 1,032 times.
	maxExpansion = 1100
	// expansionAllowance lets an ordinary file begin with a stretch that packs unusually well.
	expansionAllowance = 1 << 20
	// tarMagicOffset is where a tar header says "ustar".
	tarMagicOffset = 257
)

var errExpandsTooFar = fmt.Errorf("it unpacks to more than %d times its size, as a gzip inside a gzip can; if that is meant, unpack one layer first", maxExpansion)

// unsupportedFormats names archives by their first four bytes.
var unsupportedFormats = map[string]string{
	"PK\x03\x04":       "zip",
	"\x28\xb5\x2f\xfd": "zstd",
	"\xfd7zX":          "xz",
	"BZh9":             "bzip2",
}

// file is an input, or a member of an archive.
type file struct {
	name string
	// isFound is true of one in a directory or an archive, which nobody has chosen by name.
	isFound bool
	// layers counts the gzip and tar layers around it.
	layers int
	meter  *unpackMeter
}

func (r *run) open(ctx context.Context, input Input) error {
	f := file{name: input.Name, isFound: input.Found, meter: &unpackMeter{}}
	source, err := input.Open()
	if err != nil {
		return r.cannotRead(f, err)
	}
	defer source.Close()
	err = r.unpack(ctx, f, source)
	// The readers above take any error for damage to one member, but this one ends the run.
	if f.meter.isExceeded {
		return fmt.Errorf("%s: %w", f.name, errExpandsTooFar)
	}
	return err
}

// cannotRead ends the run only for a file that was asked for by name.
func (r *run) cannotRead(f file, err error) error {
	// A PathError would repeat the file's name.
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
	if f.layers >= maxLayers {
		return r.cannotRead(f, fmt.Errorf("it is packed %d times or more", maxLayers))
	}
	reader := bufio.NewReaderSize(layerReader{ctx: ctx, reader: source, file: f}, bufferBytes)
	f.meter.readers[f.layers] = reader
	head, err := reader.Peek(4)
	if err != nil && !errors.Is(err, io.EOF) {
		return r.cannotRead(f, err)
	}
	if format := unsupportedFormats[string(head)]; format != "" {
		return r.cannotRead(f, fmt.Errorf("it is a %s file; unpack it first, as only gzip and tar are read", format))
	}
	f.layers++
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
		// A byte order mark selects UTF-16, and is dropped.
		return r.read(f, transform.NewReader(reader, unicode.BOMOverride(transform.Nop)))
	}
}

func isTar(reader *bufio.Reader) bool {
	// A pipe's first event may be shorter than a tar header, and must not wait for one.
	if head, _ := reader.Peek(1); string(head) == "{" {
		return false
	}
	head, _ := reader.Peek(tarMagicOffset + len("ustar\x00"))
	magic := string(head[min(len(head), tarMagicOffset):])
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
		case hasContents(header):
			member := f
			member.name = fmt.Sprintf("%s: %.200s", f.name, header.Name)
			member.isFound = true
			if err := r.unpack(ctx, member, archive); err != nil {
				return err
			}
		}
	}
}

func hasContents(header *tar.Header) bool {
	return header.FileInfo().Mode().IsRegular() && header.Typeflag != tar.TypeLink && header.Typeflag != tar.TypeXGlobalHeader
}

// unpackMeter counts the bytes that one input has given at each layer, of which the first is the input itself.
type unpackMeter struct {
	bytes      [maxLayers]int64
	readers    [maxLayers]*bufio.Reader
	isExceeded bool
}

// hasExpandedTooFar compares a layer with what has been used of each layer around it. Bytes that have only
// been read ahead do not count, or each buffer of them would allow for 70 MB before anything was refused.
func (m *unpackMeter) hasExpandedTooFar(layer int) bool {
	for outer := range layer {
		used := m.bytes[outer] - int64(m.readers[outer].Buffered())
		if m.bytes[layer] > maxExpansion*used+expansionAllowance {
			return true
		}
	}
	return false
}

// layerReader ends a read when its context ends, or when the input has expanded too far.
type layerReader struct {
	ctx    context.Context
	reader io.Reader
	file   file
}

func (l layerReader) Read(buffer []byte) (int, error) {
	if err := l.ctx.Err(); err != nil {
		return 0, err
	}
	meter := l.file.meter
	meter.isExceeded = meter.isExceeded || meter.hasExpandedTooFar(l.file.layers)
	if meter.isExceeded {
		return 0, errExpandsTooFar
	}
	n, err := l.reader.Read(buffer)
	meter.bytes[l.file.layers] += int64(n)
	return n, err
}
