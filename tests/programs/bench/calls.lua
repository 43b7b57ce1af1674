-- Calls of every kind, with next to no work in each: Lua functions, closures, methods, library functions, pcall.
local function fib(n) return n < 2 and n or fib(n - 1) + fib(n - 2) end
local total = fib(32)

local function tree(depth) return depth == 0 and {} or { tree(depth - 1), tree(depth - 1) } end
local function count(node) return node[1] and 1 + count(node[1]) + count(node[2]) or 1 end
for _ = 1, 12 do total = total + count(tree(14)) end

local Vector = {}
Vector.__index = Vector
Vector.__add = function(a, b) return setmetatable({ x = a.x + b.x }, Vector) end
function Vector:length() return math.abs(self.x) end
local sum, one = setmetatable({ x = 0 }, Vector), setmetatable({ x = 1 }, Vector)
for _ = 1, 800000 do sum = sum + one; total = total + sum:length() end

local words = {}
for i = 1, 100000 do words[i] = string.format("%d", i * 7919 % 100003):reverse() end
table.sort(words, function(a, b) return a < b end)
for _ = 1, 5 do
  for _, word in ipairs(words) do total = total + #word:gsub("1", "one") + select(2, pcall(tonumber, word)) end
end
print(total)
