-- | Usage: Workload limits|windows CHANNELS. Writes monitor.c, with Copilot. Its windows are running sums.
module Main (main) where

import Copilot.Compile.C99 (compile)
import Language.Copilot
import System.Environment (getArgs)
import qualified Prelude as P

channel :: Int -> Stream Double
channel c = extern ("c" P.++ show c) Nothing

number :: Int -> Stream Double
number = constant P.. fromIntegral

-- | Whether a condition has held for so many samples, now and one sample before.
persisted :: Word32 -> Stream Bool -> (Stream Bool, Stream Bool)
persisted samples condition = (condition && before >= constant (samples - 1), before >= constant samples)
  where
    before = [0] ++ mux condition (before + 1) 0

changes :: (Stream Bool, Stream Bool) -> Stream Bool
changes (now, before) = now /= before

flips :: Stream Bool -> Stream Bool
flips condition = changes (condition, [False] ++ condition)

limit :: Int -> [Stream Bool]
limit c = [changes (outside 5) || changes (outside 8)]
  where
    outside width = persisted 3 (channel c < number (20 + c - width) || channel c > number (20 + c + width))

rules :: Int -> Stream Word32 -> Int -> [Stream Bool]
rules channels seen c = [flips outlier, flips step, changes apart]
  where
    (x, next) = (channel c, (c + 1) `P.mod` channels)
    old = replicate 64 0 ++ x
    total = totalBefore + (x - old)
    totalBefore = [0] ++ total
    squares = squaresBefore + (x * x - old * old)
    squaresBefore = [0] ++ squares
    mean = total * constant (1 P./ 64)
    outlier = seen >= 63 && ((x - mean) * (x - mean)) > (constant (16 P./ 63) * (squares - total * mean))
    step = seen > 0 && abs (x - ([0] ++ x)) > 4
    apart = persisted 10 (abs (x - channel next + number (next - c)) > 3)

main :: IO ()
main = do
  [workload, count] <- getArgs
  let channels = read count
      seen = [0] ++ (seen + 1)
      monitors = concatMap (if workload P.== "windows" then rules channels seen else limit) [0 .. channels - 1]
      each (index, changed) = trigger ("event" P.++ show (index :: Int)) changed []
  reify (mapM_ each (zip [0 ..] monitors)) >>= compile "monitor"
