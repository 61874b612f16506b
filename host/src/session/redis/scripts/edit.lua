if redis.call('EXISTS', thread) == 1 then
  while taken < #ARGV do
    redis.call('HSET', thread, argument(), argument())
  end
  close()
end
