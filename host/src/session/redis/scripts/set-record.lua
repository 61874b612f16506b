local swapped = swap(records, argument(), argument(), argument())
if swapped == 1 and redis.call('EXISTS', thread, records) > 0 then
  open()
  close()
end
return swapped
