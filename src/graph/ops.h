// Every function that adds a node to the graph. None launches a kernel.
#pragma once

#include "graph/cast.h"
#include "graph/elementwise.h"
#include "graph/indexing.h"
#include "graph/matmul.h"
#include "graph/reduction.h"
