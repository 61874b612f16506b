-- Notes a thread's change in its owner's list, and drops the threads that have expired.
local list = KEYS[1]
local id, updated, oldest, retention, only_if_listed = unpack(ARGV)
if only_if_listed == '0' or redis.call('ZSCORE', list, id) then
  redis.call('ZADD', list, updated, id)
  redis.call('ZREMRANGEBYSCORE', list, '-inf', '(' .. oldest)
  redis.call('PEXPIRE', list, retention)
end
