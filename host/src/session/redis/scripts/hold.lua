-- Adds a lease to a thread's, and gives those that were there before.
local before = redis.call('HVALS', KEYS[1])
redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])
redis.call('PEXPIRE', KEYS[1], ARGV[3], #before == 0 and 'NX' or 'GT')
return before
