package words

import (
	"fmt"
	"strconv"
)

// Count gives "1 object" or "2 objects".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Rate formats writes per minute: a whole number from 10 up, and two significant digits below that.
func Rate(perMinute float64) string {
	if perMinute >= 9.95 {
		return strconv.FormatFloat(perMinute, 'f', 0, 64)
	}
	return strconv.FormatFloat(perMinute, 'g', 2, 64)
}

// Size formats bytes in decimal units.
func Size(bytes int) string {
	if bytes < 1000 {
		return fmt.Sprintf("%d B", bytes)
	}
	value := float64(bytes) / 1000
	units := []string{"kB", "MB", "GB", "TB"}
	for value >= 999.95 && len(units) > 1 {
		value /= 1000
		units = units[1:]
	}
	return fmt.Sprintf("%.1f %s", value, units[0])
}
