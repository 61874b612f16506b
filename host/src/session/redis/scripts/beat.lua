redis.call('SET', KEYS[1], 1, 'PX', ARGV[1])
