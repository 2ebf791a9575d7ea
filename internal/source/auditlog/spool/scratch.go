package spool

import (
	"bufio"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/binary"
	"io"
	"os"
)

// scratch is a temporary file of runs. Any object may hold a credential, so it is
// encrypted, with a key that lives only in this process.
type scratch struct {
	file  *os.File
	block cipher.Block
	runs  []run
	size  int64
	// isUnlinked is false on systems that cannot remove an open file.
	isUnlinked bool
}

type run struct {
	start, size int64
	records     int
}

func newScratch() (*scratch, error) {
	var key [32]byte
	_, _ = rand.Read(key[:]) // documented never to fail
	block, err := aes.NewCipher(key[:])
	if err != nil {
		return nil, err
	}
	file, err := os.CreateTemp("", "churn-exporter-")
	if err != nil {
		return nil, err
	}
	// Without a name, the file goes with the process, however that ends.
	return &scratch{file: file, block: block, isUnlinked: os.Remove(file.Name()) == nil}, nil
}

// stream returns a run's key stream. No two runs share one, since the counter's upper half is where the run starts.
func (s *scratch) stream(r run) cipher.Stream {
	var counter [aes.BlockSize]byte
	binary.BigEndian.PutUint64(counter[:], uint64(r.start))
	return cipher.NewCTR(s.block, counter[:])
}

func (s *scratch) appendRun(records [][]byte) error {
	r := run{start: s.size, records: len(records)}
	out := bufio.NewWriterSize(cipher.StreamWriter{S: s.stream(r), W: s.file}, 256<<10)
	var size []byte
	for _, record := range records {
		size = binary.AppendUvarint(size[:0], uint64(len(record)))
		// Flush reports the first error.
		_, _ = out.Write(size)
		_, _ = out.Write(record)
		r.size += int64(len(size) + len(record))
	}
	s.runs = append(s.runs, r)
	s.size += r.size
	return out.Flush()
}

func (s *scratch) open(r run) io.Reader {
	return cipher.StreamReader{S: s.stream(r), R: io.NewSectionReader(s.file, r.start, r.size)}
}

// close ignores errors, because nobody can decrypt what might be left.
func (s *scratch) close() {
	s.file.Close()
	if !s.isUnlinked {
		_ = os.Remove(s.file.Name())
	}
}
