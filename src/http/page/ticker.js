// The page's clock. It is a worker because a browser slows a hidden tab's own timers to one a minute.
setInterval(() => postMessage('tick'), 250);
