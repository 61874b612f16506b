return swap(KEYS[1], unpack(ARGV))
