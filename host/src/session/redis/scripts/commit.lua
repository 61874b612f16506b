-- Gives the digests of files that have to be written first, and changes nothing if there are any.
-- Each list in the arguments follows its length.
local continues = argument() == '1'
if continues and tonumber(redis.call('HGET', thread, 'next') or 0) == 0 then
  return {}
end

local piece_bytes = tonumber(argument())

local function each_piece(command, digest, size)
  local all = true
  for start = 0, size - 1, piece_bytes do
    all = redis.call(command, files, digest .. ':' .. start) == 1 and all
  end
  return all
end

local needed, written = {}, {}
for _ = 1, argument() do
  local digest, size = argument(), tonumber(argument())
  if redis.call('HEXISTS', files, digest) == 0 then
    if size >= 0 and each_piece('HEXISTS', digest, size) then
      written[digest] = size
    else
      table.insert(needed, digest)
    end
  end
end
if #needed > 0 then
  return needed
end

local next_message = open()
for digest, size in pairs(written) do
  redis.call('HSET', files, digest, size)
end

local mentions = {}
local function mention(digests, more)
  for digest in string.gmatch(digests, '%S+') do
    mentions[digest] = (mentions[digest] or 0) + more
  end
end

local function take_out(message_id)
  local entry = redis.call('HGET', thread, 'i' .. message_id)
  if entry then
    local number, digests = string.match(entry, '(%d+) (.*)')
    mention(digests, -1)
    redis.call('HDEL', thread, 'i' .. message_id, 'm' .. number)
    redis.call('HSET', thread, 'edition', edition)
    return number
  end
end

for _ = 1, argument() do
  take_out(argument())
end
for _ = 1, argument() do
  local message_id, digests, json = argument(), argument(), argument()
  local number = take_out(message_id)
  if not number then
    number, next_message = next_message, next_message + 1
  end
  mention(digests, 1)
  redis.call('HSET', thread, 'i' .. message_id, number .. ' ' .. digests, 'm' .. number, json, 'next', next_message)
end

for digest, more in pairs(mentions) do
  local size = redis.call('HGET', files, digest)
  if size and redis.call('HINCRBY', files, digest .. ':mentions', more) <= 0 then
    each_piece('HDEL', digest, tonumber(size))
    redis.call('HDEL', files, digest, digest .. ':mentions')
  end
end

for _ = 1, argument() do
  local name, value = argument(), argument()
  if value == '' then
    redis.call('HDEL', records, name)
  else
    redis.call('HSET', records, name, string.sub(value, 2))
  end
end
for _ = 1, argument() do
  redis.call('HSETNX', thread, argument(), argument())
end
close()
return {}
