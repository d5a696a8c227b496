source_filename = "queens.c"

@.str = private unnamed_addr constant [37 x i8] c"%d queens can be placed in %ld ways\0A\00", align 1

define dso_local noundef i32 @main(i32 noundef %argc, ptr nocapture noundef readonly %argv) local_unnamed_addr {
entry:
  %cmp = icmp sgt i32 %argc, 1
  br i1 %cmp, label %cond.true, label %cond.end

cond.true:
  %arrayidx = getelementptr inbounds i8, ptr %argv, i64 8
  %0 = load ptr, ptr %arrayidx, align 8
  %call.i = tail call i64 @strtol(ptr nocapture noundef nonnull %0, ptr noundef null, i32 noundef 10)
  %conv.i = trunc i64 %call.i to i32
  br label %cond.end

cond.end:
  %cond = phi i32 [ %conv.i, %cond.true ], [ 8, %entry ]
  %notmask = shl nsw i32 -1, %cond
  %sub = xor i32 %notmask, -1
  %call1 = tail call fastcc i64 @place(i32 noundef %sub, i32 noundef 0, i32 noundef 0, i32 noundef 0)
  %call2 = tail call i32 (ptr, ...) @printf(ptr noundef nonnull dereferenceable(1) @.str, i32 noundef %cond, i64 noundef %call1)
  ret i32 0
}

declare noundef i32 @printf(ptr nocapture noundef readonly, ...) local_unnamed_addr

define internal fastcc i64 @place(i32 noundef %all, i32 noundef %columns, i32 noundef %rising, i32 noundef %falling) unnamed_addr {
entry:
  %cmp = icmp eq i32 %columns, %all
  br i1 %cmp, label %return, label %if.end

if.end:
  %or = or i32 %rising, %columns
  %or1 = or i32 %or, %falling
  %not = xor i32 %or1, -1
  %and = and i32 %not, %all
  %tobool.not21 = icmp eq i32 %and, 0
  br i1 %tobool.not21, label %return, label %for.body

for.body:
  %open.023 = phi i32 [ %and7, %for.body ], [ %and, %if.end ]
  %ways.022 = phi i64 [ %add, %for.body ], [ 0, %if.end ]
  %sub = sub i32 0, %open.023
  %and2 = and i32 %open.023, %sub
  %or3 = or i32 %and2, %columns
  %or4 = or i32 %and2, %rising
  %shl = shl i32 %or4, 1
  %or5 = or i32 %and2, %falling
  %shr = lshr i32 %or5, 1
  %call = tail call fastcc i64 @place(i32 noundef %all, i32 noundef %or3, i32 noundef %shl, i32 noundef %shr)
  %add = add nsw i64 %call, %ways.022
  %sub6 = add i32 %open.023, -1
  %and7 = and i32 %sub6, %open.023
  %tobool.not = icmp eq i32 %and7, 0
  br i1 %tobool.not, label %return, label %for.body

return:
  %retval.0 = phi i64 [ 1, %entry ], [ 0, %if.end ], [ %add, %for.body ]
  ret i64 %retval.0
}

declare i64 @strtol(ptr noundef readonly, ptr nocapture noundef, i32 noundef) local_unnamed_addr

